name: java
description: A Java development kit
parameters:
  version:
    description: A release such as 17 or 21, or distribution
    default: distribution
    pattern: 'distribution|[0-9]+'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    home=/usr/local/lib/jdk
    # The API names the release on GitHub, beside which is its checksum.
    download() {
        local url=https://api.adoptium.net/v3/binary/latest/$version/ga/linux/$(by_arch x64 aarch64)
        url=$(fetch $url/jdk/hotspot/normal/eclipse --no-location -o /dev/null -w '%{redirect_url}')
        [ -n "$url" ] && fetch "$url.sha256.txt" >sums && fetch "$url" >jdk.tar.gz
    }
    find /usr/local/bin -lname "$home/*" -delete
    rm -rf $home
    if [ $version = distribution ]; then
        install_packages default-jdk-headless java-devel
        ln -s "$(realpath -e /usr/lib/jvm/{default-java,java} 2>/dev/null | head -n 1)" $home
    elif install_packages openjdk-$version-jdk-headless java-$version-openjdk-devel; then
        ln -s "$(dirname "$(ls -d /usr/lib/jvm/java-$version-openjdk*/bin | head -n 1)")" $home
    else
        download || fail "cannot get java $version from the distribution or adoptium.net"
        check_sum jdk.tar.gz sums
        mkdir $home
        tar -xf jdk.tar.gz -C $home --no-same-owner --strip-components 1
    fi
    [ /usr/bin/javac -ef $home/bin/javac ] || ln -sf $home/bin/* /usr/local/bin
env:
  - {name: JAVA_HOME, value: /usr/local/lib/jdk, strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  echo 'class Hello { public static void main(String[] a) { System.out.println("compiled"); } }' \
      >Hello.java
  javac Hello.java
  java Hello | grep -x compiled
