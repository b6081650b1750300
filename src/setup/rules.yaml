# How `coppice setup` reads a project. doc/setup.md describes this format.
version: 1

# Folders whose projects are not the one being worked on.
skip: [bench, benches, benchmark, benchmarks, demo, demos, deps, doc, docs, e2e,
       external, fixture, fixtures, fuzz, node_modules, playground, sample, samples, site, spec,
       template, templates, test, testdata, tests, third_party, third-party, tools, vendor, website,
       ".*", "_*", "example*", "*-examples", "*-tests"]

# A range such as ">=18" names no version, so the tool's default is used.
versions:
  - tool: node
    from:
      - {file: .nvmrc, match: '^ *v?([0-9]+(\.[0-9]+){0,2})'}
      - {file: .nvmrc, match: '^lts/[Hh]ydrogen', value: "18"}
      - {file: .nvmrc, match: '^lts/[Ii]ron', value: "20"}
      - {file: .nvmrc, match: '^lts/[Jj]od', value: "22"}
      - {file: .nvmrc, match: '^lts/[Kk]rypton', value: "24"}
      - {file: .node-version, match: '^ *v?([0-9]+(\.[0-9]+){0,2})'}
      - {file: .tool-versions, match: '^node(js)? +v?([0-9]+(\.[0-9]+){0,2})', group: 2}
      - {file: "*mise.toml", match: '^node *= *["'']v?([0-9]+(\.[0-9]+){0,2})'}
      - {file: package.json, key: volta.node, match: '^([0-9]+(\.[0-9]+){0,2})$'}
      - {file: package.json, key: engines.node, match: '^=?v?([0-9]+\.[0-9]+\.[0-9]+)$'}
      - {file: package.json, key: engines.node, match: '^~([0-9]+\.[0-9]+)[.0-9x]*$'}
      - {file: package.json, key: engines.node, match: '^[~^]?v?([0-9]+)[.0-9x*]*$'}
  - tool: pnpm
    from:
      - {file: package.json, key: packageManager, match: '^pnpm@([0-9]+\.[0-9]+\.[0-9]+)'}
      - {file: .tool-versions, match: '^pnpm +([0-9]+(\.[0-9]+){0,2})'}
      - {file: package.json, key: engines.pnpm, match: '^[~^]?([0-9]+)[.0-9x*]*$'}
      - {file: pnpm-lock.yaml, match: '^lockfileVersion: .?5\.[0-3]', value: "6"}
      - {file: pnpm-lock.yaml, match: '^lockfileVersion: .?5', value: "7"}
      - {file: pnpm-lock.yaml, match: '^lockfileVersion: .?6', value: "8"}
      - {file: pnpm-lock.yaml, match: '^lockfileVersion: .?9', value: "10"}
  - tool: yarn
    from:
      - {file: package.json, key: packageManager, match: '^yarn@([0-9]+\.[0-9]+\.[0-9]+)'}
      - {file: .yarnrc.yml, match: '^yarnPath:.*yarn-([0-9]+\.[0-9]+\.[0-9]+)'}
      - {file: yarn.lock, match: '^  version: [4-6]$', value: "3"}
      - {file: yarn.lock, match: '^__metadata:', value: "4"}
      - {file: package.json, value: "1"}
  - tool: uv
    parameter: python
    from: &python-version
      - {file: .python-version, match: '^ *(c?python-?)?(3\.[0-9]+(\.[0-9]+)?)', group: 2}
      - {file: .tool-versions, match: '^python +(3\.[0-9]+(\.[0-9]+)?)'}
      - {file: "*mise.toml", match: '^python *= *["''](3\.[0-9]+(\.[0-9]+)?)'}
      - {file: runtime.txt, match: '^python-(3\.[0-9]+(\.[0-9]+)?)'}
      - {file: Pipfile, match: '^python_version *= *["''](3\.[0-9]+)'}
  - tool: rust
    from:
      - {file: rust-toolchain*, match: '^ *channel *= *["'']([a-z0-9.-]+)'}
      - {file: rust-toolchain, match: '^ *(stable|beta|nightly[-0-9]*|[0-9][0-9.]+) *$'}
      - {file: .tool-versions, match: '^rust +([0-9][0-9.]+)'}
  - tool: go
    from:
      - {file: .go-version, match: '^ *v?([0-9]+\.[0-9]+(\.[0-9]+)?)'}
      - {file: .tool-versions, match: '^go(lang)? +([0-9]+\.[0-9]+(\.[0-9]+)?)', group: 2}
      - {file: go.mod, match: '^toolchain +go([0-9]+\.[0-9]+(\.[0-9]+)?)'}
  - tool: java
    from:
      - {file: .java-version, match: '^[a-z-]*(64-)?(1\.)?([0-9]+)', group: 3}
      - {file: .sdkmanrc, match: '^java *= *([0-9]+)'}
      - {file: .tool-versions, match: '^java +([a-z]+-)*([0-9]+)', group: 2}
      - {file: "build.gradle*", match: '(JavaLanguageVersion\.of|jvmToolchain)\( *([0-9]+)', group: 2}
      # A newer JDK compiles for an older release, so only a recent one is worth naming.
      - {file: pom.xml, match: '<(maven\.compiler\.(release|source)|java\.version|release)>(2[1-9])<', group: 3}
  - tool: gradle
    from:
      - {file: .sdkmanrc, match: '^gradle *= *([0-9][0-9.]*)'}
      - {file: .tool-versions, match: '^gradle +([0-9][0-9.]*)'}

# In each folder, the first rule of a kind that fits is the one that counts.
rules:
  - &javascript
    name: pnpm
    kind: javascript
    needs: package.json
    when: pnpm-lock.yaml
    unless: {file: package.json, key: packageManager, unless: ^pnpm@}
    locked: true
    program: pnpm
    tools: [node, pnpm]
    run: pnpm install --frozen-lockfile
    files: [package.json, pnpm-lock.yaml, pnpm-workspace.yaml, .npmrc, .pnpmfile.cjs, /patches]
    test: pnpm test
    test-when: {file: package.json, key: scripts.test, unless: no test specified}
  - &yarn
    <<: *javascript
    name: Yarn
    unless: {file: package.json, key: packageManager, unless: ^yarn@}
    when: {file: yarn.lock, match: '^__metadata:'}
    program: yarn
    tools: [node, yarn]
    run: yarn install --immutable
    files: [package.json, yarn.lock, .npmrc, .yarnrc, .yarnrc.yml, /.yarn/patches, /patches]
    test: yarn test
  - <<: *yarn
    when: yarn.lock
    run: yarn install --frozen-lockfile
  - <<: *javascript
    name: Bun
    when: [bun.lock, bun.lockb, {file: package.json, key: packageManager, match: ^bun@}]
    unless: {file: package.json, key: packageManager, unless: ^bun@}
    program: npm
    tools: node
    run:
      - command -v bun || sudo env PATH="$PATH" NODE_USE_SYSTEM_CA=1 npm install --global --prefix /usr/local bun
      - bun install --frozen-lockfile
    files: [package.json, bun.lock, bun.lockb, bunfig.toml, .npmrc, /patches]
    test: bun run test
  - &npm
    <<: *javascript
    name: npm
    unless: {file: package.json, key: packageManager, unless: ^npm@}
    when: [package-lock.json, npm-shrinkwrap.json]
    program: npm
    tools: node
    run: npm ci
    files: [package.json, package-lock.json, npm-shrinkwrap.json, .npmrc, /patches]
    test: npm test
  - <<: *javascript
    when: [pnpm-workspace.yaml, {file: package.json, key: packageManager, match: ^pnpm@}]
    locked: false
    run: pnpm install --no-lockfile
  - <<: *yarn
    when: {file: package.json, key: packageManager, match: ^yarn@}
    locked: false
    run: YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install
  - <<: *npm
    when: package.json
    unless: []
    locked: false
    run: npm install --no-package-lock

  - &python
    name: uv
    kind: python
    when: uv.lock
    locked: true
    program: uv
    tools: [python, uv]
    run: uv sync --frozen
    files: [pyproject.toml, uv.lock, uv.toml, .python-version]
    test: uv run --no-sync pytest
    test-when:
      - {file: "*.toml", match: pytest}
      - {file: "*requirements*.txt", match: ^pytest}
      - {file: "setup.*", match: pytest}
      - {file: Pipfile, match: pytest}
  - &poetry
    <<: *python
    name: Poetry
    when: [poetry.lock, {file: pyproject.toml, match: '^\[tool\.poetry[].]'}]
    needs: *python-version
    tools: [python, uv, poetry]
    run: poetry env use "$(uv python find --no-project)" && poetry install
    files: [pyproject.toml, poetry.lock, poetry.toml, .python-version]
    test: poetry run pytest
  - <<: *poetry
    needs: pyproject.toml
    program: poetry
    tools: [python, poetry]
    run: poetry install
  - &pipenv
    <<: *python
    name: Pipenv
    when: Pipfile.lock
    needs: *python-version
    tools: [python, uv, pipenv]
    run: pipenv sync --dev --python "$(uv python find --no-project)"
    files: [Pipfile, Pipfile.lock, .python-version]
    test: pipenv run pytest
  - <<: *pipenv
    needs: Pipfile
    program: pipenv
    tools: [python, pipenv]
    run: pipenv sync --dev
  - &pip
    <<: *python
    name: pip
    when: &pip-files
      - requirements.txt
      - setup.py
      - {file: pyproject.toml, match: '^\[(project|build-system)\]'}
    needs: *python-version
    locked: false
    program: uv
    tools: [python, uv]
    run:
      - '[ -d ~/.venv ] || uv venv --seed ~/.venv'
      - &pip-requirements |
        for file in {,dev-,test-}requirements.txt requirements[-_/]{dev,test,tests}.txt; do
            [ ! -f $file ] || pip install -r $file
        done
      - &pip-project |
        if [ -f setup.py ] || grep -qs '^\[build-system\]' pyproject.toml; then
            pip install --editable '.[dev,test,tests]'
        elif grep -qs '^\[project\]' pyproject.toml; then
            pip install --editable . || echo 'coppice-note: pip could not install the project itself'
        fi
      - &pip-groups |
        for group in $(sed -nE '/^\[dependency-groups\]/,/^\[/s/^(dev|tests?) *=.*/\1/p' pyproject.toml 2>/dev/null); do
            pip install 'pip>=25.1' && pip install --group $group
        done
    files: ["*requirements*.txt", /requirements, pyproject.toml, setup.py, setup.cfg, .python-version]
    path: /home/agentuser/.venv/bin
    test: python -m pytest
  - <<: *pip
    needs: *pip-files
    program: python3
    tools: python
    run: ['[ -d ~/.venv ] || python3 -m venv ~/.venv', *pip-requirements, *pip-project, *pip-groups]

  - &cargo
    name: Cargo
    kind: rust
    needs: Cargo.toml
    when: Cargo.lock
    locked: true
    program: cargo
    tools: rust
    run: cargo fetch --locked
    files: [Cargo.toml, Cargo.lock, rust-toolchain, rust-toolchain.toml, /.cargo]
    test: cargo test --workspace
  - <<: *cargo
    when: Cargo.toml
    locked: false
    run: cargo fetch

  - name: Go
    kind: go
    when: [go.work, go.mod]
    locked: true
    program: go
    tools: go
    run: go mod download
    files: [go.mod, go.sum, go.work, go.work.sum]
    test: go test ./...

  # Maven fetches what runs the tests only when it runs some, so this asks for a group that has none.
  - &maven
    name: Maven
    kind: java
    needs: pom.xml
    program: java
    when: mvnw
    tools: java
    run:
      - sh mvnw --batch-mode --quiet -DskipTests test
      - sh mvnw --batch-mode --quiet -Dgroups=none --fail-never test >/dev/null
    files: [pom.xml, /.mvn]
    test: sh mvnw --batch-mode test
  - &gradle
    name: Gradle
    kind: java
    needs: [settings.gradle*, build.gradle*]
    program: java
    when: gradlew
    tools: java
    run:
      - &gradle-task |
        cat >/tmp/fetch.gradle <<'END'
        allprojects { project ->
            project.afterEvaluate {
                def all = project.configurations.findAll { it.canBeResolved && it.name.endsWith('Classpath') }
                    .collect { it.incoming.artifactView { it.lenient = true }.files }
                project.task('fetchAll').doLast { all*.files }
            }
        }
        END
      - sh gradlew --no-daemon --init-script /tmp/fetch.gradle fetchAll
    files: ["*.gradle", "*.gradle.kts", gradle.properties, "*.lockfile", /gradle]
    test: sh gradlew test
  - <<: *maven
    when: pom.xml
    program: mvn
    tools: [java, maven-3]
    run:
      - mvn --batch-mode --quiet -DskipTests test
      - mvn --batch-mode --quiet -Dgroups=none --fail-never test >/dev/null
    test: mvn --batch-mode test
  - <<: *gradle
    when: [settings.gradle*, build.gradle*]
    program: gradle
    tools: [java, gradle]
    run: [*gradle-task, gradle --no-daemon --init-script /tmp/fetch.gradle fetchAll]
    test: gradle test

  # It fits nothing: its files count for a set-up step that names none.
  - name: dev container
    kind: none
    files: [.devcontainer, .devcontainer.json, Gemfile, Gemfile.lock, composer.json, composer.lock,
            deno.json, deno.lock, mix.lock, environment.yml]
