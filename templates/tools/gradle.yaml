name: gradle
description: Gradle, for projects without its wrapper
requires: [java]
parameters:
  version:
    description: latest, a release such as 8 or 8.14.3, or distribution
    default: latest
    pattern: 'latest|distribution|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
packages: [unzip]
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    download() {
        local url=https://services.gradle.org
        fetch $url/versions/all >releases || return
        number=$(grep -oE '"version" *: *"[^"]*"' releases | cut -d '"' -f 4 |
            newest "${version#latest}")
        url=$url/distributions/gradle-$number-bin.zip
        [ -n "$number" ] && fetch $url.sha256 >sums && fetch $url >gradle.zip
    }
    rm -rf /usr/local/{lib,bin}/gradle
    if [ $version != distribution ] && download; then
        check_sum gradle.zip sums
        unzip -q gradle.zip
        mv gradle-$number /usr/local/lib/gradle
        ln -s /usr/local/lib/gradle/bin/gradle /usr/local/bin
    else
        [ $version = distribution ] || fall_back gradle $version latest services.gradle.org \
            "the distribution's, which is too old for most projects"
        install_packages gradle gradle
    fi
verify: |
  . /usr/local/lib/coppice/tool.sh
  mkdir -p src/main/java
  echo 'class Hello {}' >src/main/java/Hello.java
  echo "apply plugin: 'java'" >build.gradle
  touch settings.gradle
  gradle --offline --no-daemon --gradle-user-home home classes
  test -f build/classes/java/main/Hello.class
