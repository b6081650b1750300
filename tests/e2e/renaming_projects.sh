#!/bin/bash
# Makes the projects of test_renaming.py, as root, in a template that has their compilers.
set -eu
mkdir -p /srv/made
cd /srv/made
for language in python node rust; do
    mkdir -p for-$language/in
    echo $language >for-$language/in/file
done
mkdir -p "for-python/$(printf 'd/%.0s' {1..200})"

mkdir dep app
for version in 1 2; do
    echo "{\"name\": \"dep\", \"version\": \"$version.0.0\"}" >dep/package.json
    echo "module.exports = $version" >dep/index.js
    npm pack --silent ./dep
done
echo '{}' >app/package.json
(cd app && npm install --offline --no-audit ../dep-1.0.0.tgz)

cargo new --vcs none mover
cat >mover/src/main.rs <<'END'
fn main() {
    let words: Vec<String> = std::env::args().collect();
    std::fs::rename(&words[1], &words[2]).unwrap();
}
END
(cd mover && cargo build --offline)

gcc -fsanitize=address -o overrun -x c - <<'END'
#include <stdlib.h>
int main(int count, char **words) { return ((char *)malloc(1))[count]; }
END
cat >sanitized <<'END'
#!/bin/sh
./overrun 2>&1 | grep -q heap-buffer-overflow && echo caught
END
chmod +x sanitized
chown -hR agentuser: .
