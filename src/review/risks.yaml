# Changes that the host would later trust or run. doc/review.md describes the format.
version: 1
rules:
  - reason: CI runs it, with your secrets
    paths: [.github/workflows, .github/actions, action.yml, action.yaml, .gitlab-ci.yml, .gitlab/ci,
            .circleci, .buildkite, .travis.yml, .drone.yml, .woodpecker, .woodpecker.yml,
            .forgejo/workflows, .gitea/workflows, .cirrus.yml, .ci, "Jenkinsfile*",
            azure-pipelines.yml, bitbucket-pipelines.yml, cloudbuild.yaml]
  - reason: git hooks run it
    paths: [.husky, ".huskyrc*", .githooks, .pre-commit-config.yaml, .pre-commit-hooks.yaml,
            "lefthook*.y*ml", ".lefthook*", lefthook.toml, .overcommit.yml, ".lintstagedrc*",
            "lint-staged.config.*", ".simple-git-hooks.*", .cargo-husky]
  - reason: agents start the servers it names
    paths: [.mcp.json, mcp.json]
  - reason: "agents obey it: settings, hooks or instructions"
    paths: [.claude, .codex, .gemini, .pi, .cursor, .cursorrules, .windsurf, .windsurfrules, .agents,
            .aider.conf.yml, .continue, .clinerules, .opencode, "opencode.json*", CLAUDE.md,
            CLAUDE.local.md, AGENTS.md, AGENTS.override.md, GEMINI.md,
            .github/copilot-instructions.md, .github/instructions, .github/hooks]
  - reason: editors run its settings and tasks
    paths: [.vscode, "*.code-workspace", .idea, .run, .zed, .helix, .devcontainer,
            .devcontainer.json, .dir-locals.el, .exrc, .nvim.lua, .nvimrc, .vimrc, .lazy.lua]
  - reason: your shell runs it on entering the folder
    paths: [.envrc, ".envrc.*", "mise*.toml", ".mise*.toml", .mise, .autoenv, .autoenv.zsh]
  - reason: git clones what it names
    paths: [.gitmodules, .lfsconfig]
  - reason: it chooses git's filters and what diffs hide
    paths: [.gitattributes]
  - reason: installing runs this script
    paths: [package.json]
    # An escape can spell any of the names.
    lines: ['"preinstall"', '"install"', '"postinstall"', '"prepare"', '"preprepare"',
            '"postprepare"', '"prepublish"', '"prepack"', '"postpack"', '"dependencies": "',
            '"simple-git-hooks"', '"husky"', '"lint-staged"', '\u00']
  - reason: installing runs this script
    paths: [composer.json]
    lines: ['"pre-', '"post-', '"scripts"', '\u00']
  - reason: installing runs this script
    paths: [pyproject.toml, Cargo.toml]
    lines: [build-backend, backend-path, "build =", "build=", proc-macro]
  - reason: installing or building runs it
    paths: [setup.py, build.rs, binding.gyp, extconf.rb, "*.gemspec", "*.pth", ".pnpmfile.*"]
  - reason: it steers a package manager
    paths: [.npmrc, .yarnrc, .yarnrc.yml, .yarn/releases, .yarn/plugins, bunfig.toml,
            ".cargo/config*", .mvn, gradle/wrapper]
  - reason: Coppice builds branches from it
    paths: [.incus-spawn, .coppice]
  - reason: new executable
    check: executable
  - reason: symlink that may leave the tree
    check: symlink
  - reason: submodule whose content is not shown
    check: submodule
  - reason: invisible or bidirectional character
    check: invisible
