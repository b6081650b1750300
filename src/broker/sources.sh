#!/bin/sh
# Prints where this system's package managers get their packages, one URL a line, and apt's proxy.
# It runs on the host, and in a template as it is built; never in a branch.
cd / || exit

setting() {
    key=$1
    shift
    sed -nE "s#^[[:space:]]*($key)[[:space:]]*=[[:space:]]*\"?(sparse\\+)?(https?://[^[:space:]\"]+).*#\\3#p" "$@"
}

{
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets --no-release-info --format '$(REPO_URI)'
    apt-config dump --format 'proxy %v%n' Acquire::http::Proxy | head -n 1
    setting 'baseurl|metalink|mirrorlist' /etc/yum.repos.d/*.repo /usr/share/dnf5/repos.d/*.repo
    npm_config_update_notifier=false npm_config_logs_max=0 timeout 20 npm config get registry
    setting '@[^:]+:registry' ~/.npmrc /etc/npmrc
    setting 'index-url|extra-index-url' /etc/pip.conf ~/.config/pip/pip.conf ~/.pip/pip.conf
    setting 'registry|index' ~/.cargo/config.toml
    setting GOPROXY ~/.config/go/env | tr ',|' '\n'
    sed -n '/<mirror>/,/<\/mirror>/s#.*<url>\(.*\)</url>.*#\1#p' ~/.m2/settings.xml
    printf '%s\n' "${PIP_INDEX_URL:-}" "${GOPROXY:-}" | tr ',|' '\n'
} 2>/dev/null | grep -E '^(proxy )?https?://' | sort -u
exit 0
