# Files that the review screen folds at first. doc/review.md describes the format.
version: 1
rules:
  - reason: lock file
    new: true
    names: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock, deno.lock,
            Cargo.lock, go.sum, go.work.sum, Gopkg.lock, poetry.lock, uv.lock, pdm.lock,
            Pipfile.lock, pixi.lock, conda-lock.yml, Gemfile.lock, composer.lock, mix.lock,
            pubspec.lock, Podfile.lock, Package.resolved, packages.lock.json, gradle.lockfile,
            flake.lock, MODULE.bazel.lock, .terraform.lock.hcl]
    sources: ['"resolved"', 'resolved "', "resolution:", "source = ", "url = ", "remote:"]
    unless: [hasInstallScript, requiresBuild]
  - reason: minified
    names: ["*.min.js", "*.min.mjs", "*.min.css", "*.js.map", "*.mjs.map", "*.css.map"]
  - reason: generated
    names: ["*.pb.go", "*.pb.cc", "*.pb.h", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*_pb.js",
            "*_pb.d.ts", "zz_generated.*.go", "*.g.dart", "*.freezed.dart", "*.Designer.cs"]
