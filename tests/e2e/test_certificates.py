"""Programs with stores of their own trust the broker, although they are installed afterwards."""

import pytest

from test_network import HELLO, internet  # noqa: F401 (a fixture)

URL = "https://web.example.test/"
INSTALL = "sudo apt-get -qq update; sudo apt-get -qq install -y --no-install-recommends "
FETCH = f'fetch("{URL}").then(r => r.text()).then(console.log)'
JAVA = f"""echo 'class A {{ public static void main(String[] a) throws Exception {{
    java.net.URI.create("{URL}").toURL().openStream().transferTo(System.out); }} }}' >A.java
    java A.java 2>&1"""
# Each has Debian's packages, and a script whose request must reach the mock.
CLIENTS = {
    "wget": ("wget", f"wget -qO- {URL}"),
    "python": ("python3-venv", f"""python3 -m venv env
        env/bin/python -c 'import urllib.request as u; u.urlopen("{URL}")'
        env/bin/python -c 'from pip._vendor import requests; requests.get("{URL}")'
        sudo env/bin/python -c 'from pip._vendor import requests; requests.get("{URL}")'"""),
    "ruby": ("ruby", f"""ruby -rnet/http -e 'Net::HTTP.get(URI("{URL}"))'"""),
    "node": ("nodejs", f"node -e '{FETCH}'; sudo node -e '{FETCH}'"),
    "deno and bun": ("npm", f"""npm install deno bun
        npx deno eval '{FETCH}' | grep hello; npx bun -e '{FETCH}' | grep hello"""),
    "go": ("golang-go", f"GOFLAGS=-mod=mod GOPROXY={URL} go list -m example.test/a@v1.0.0 || :"),
    "cargo": ("cargo", f"cargo search --index sparse+{URL} a || :"),
    "chromium": ("chromium", f"rm -r ~/.pki; chromium --headless --disable-gpu --dump-dom {URL}"),
    # What Playwright and Puppeteer run. The database must still take the user's own certificates.
    "nss": ("chromium-headless-shell libnss3-tools", f"""sudo rm -r /etc/chromium/policies
        certutil -d sql:$HOME/.pki/nssdb -A -n own -t C,, -i /etc/ssl/certs/ISRG_Root_X1.pem
        chromium-headless-shell --disable-gpu --dump-dom {URL}"""),
    "firefox": ("firefox-esr", f"timeout 120 firefox-esr --headless --screenshot {URL}")}


@pytest.fixture
def mock(coppice, internet):  # noqa: F811
    """The rule makes the broker end TLS, and branch b does not trust the mock itself."""
    coppice("branch", "b", "--no-repo", "--allow", "GET web.example.test")
    return internet


def test_the_bundle_is_named_also_under_sudo_and_outlasts_the_systems_own_tool(coppice, mock):
    coppice.sh("b", "cat >/usr/local/share/ca-certificates/mock.crt; update-ca-certificates -f",
               root=True, input=mock.ca.read_text())
    names = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "DENO_CERT"]
    bundles = coppice.sh("b", "sudo visudo -cq; sudo printenv " + " ".join(names)).split()
    assert bundles == ["/etc/ssl/certs/ca-certificates.crt"] * len(names)
    assert coppice.sh("b", f"curl -sS {URL}") == HELLO
    java_store = coppice.sh("b", "cat /etc/ssl/coppice.jks", input=b"")
    assert b"Coppice broker" in java_store and b"Mock internet" in java_store


@pytest.mark.full
@pytest.mark.parametrize("client", CLIENTS)
def test_a_program_installed_in_the_branch_trusts_the_broker(coppice, mock, client):
    packages, script = CLIENTS[client]
    coppice.sh("b", INSTALL + packages)
    said = coppice.sh("b", f"exec 2>&1; {script}")
    assert mock.seen, said


@pytest.mark.full
def test_any_jdk_trusts_the_broker_and_the_distributions_stays_silent(coppice, mock):
    coppice.sh("b", INSTALL + "default-jdk-headless")
    assert coppice.sh("b", "unset JAVA_TOOL_OPTIONS; " + JAVA) == HELLO
    coppice("restart", "b")
    assert coppice.sh("b", JAVA) == HELLO
    # A JDK as from a tarball: elsewhere, and with a store of its own that lacks the broker's CA.
    coppice.sh("b", """cp -rL /usr/lib/jvm/default-java /opt/jdk 2>/dev/null || :
        keytool -delete -alias debian:coppice.pem -storepass changeit \\
            -keystore /opt/jdk/lib/security/cacerts
        ln -s /opt/jdk/bin/java /usr/local/bin""", root=True)
    assert "PKIX" in coppice.sh("b", "unset JAVA_TOOL_OPTIONS; " + JAVA, status=1)
    assert coppice.sh("b", JAVA).endswith(HELLO)
