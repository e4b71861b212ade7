"""Host names, and the service behind a TLS proxy."""

import socket

import pytest

from skimcoat.app.services.accounts import login_limits
from skimcoat.app.settings import Settings
from skimcoat.app.web.hosts import AllowedHosts
from skimcoat.models.errors import InputError
from support.proxy import NAME, tls_proxy
from support.server import Server

PROXY = "127.0.0.2"


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    settings = {
        "public_url": f"https://{NAME}",
        "trusted_proxies": f"{PROXY}/32",
        "allowed_hosts": "web",
        "worker": False,
    }
    with Server(tmp_path_factory.mktemp("public"), **settings) as running:
        yield running


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("private"), worker=False) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.mark.parametrize(
    ("settings", "allowed", "refused"),
    [
        (
            {},
            "localhost LOCALHOST:8000 localhost. a.localhost 127.0.0.1:80 [::1]:8000 192.0.2.7",
            "other.example localhost.other.example 127.0.0.1.other.example xlocalhost localhost:99999 "
            "localhost:x localhost@other.example localhost/x [localhost] [127.0.0.1] :80",
        ),
        ({"host": "0.0.0.0"}, f"192.0.2.7:8000 [2001:db8::1] {socket.gethostname()}", "other.example"),
        ({"host": "box.lan"}, "box.lan:8000", "a.box.lan"),
        ({"public_url": "https://Bücher.example:8443/"}, "xn--bcher-kva.example:8443", "example"),
        ({"allowed_hosts": "web, *.team.example"}, "web:8000 a.b.team.example", "team.example ateam.example"),
        ({"allowed_hosts": "*"}, "other.example", "other.example/x"),
    ],
)
def test_which_names_are_allowed(settings, allowed, refused):
    hosts = AllowedHosts(Settings(**settings))
    assert [name for name in f"{allowed} {refused}".split() if name in hosts] == allowed.split()


@pytest.mark.parametrize(
    "settings",
    [{"allowed_hosts": "https://a.example"}, {"allowed_hosts": "a:80"}, {"trusted_proxies": "proxy"}],
)
def test_a_setting_that_could_never_match_is_refused(settings):
    with pytest.raises(InputError, match=f"SKIMCOAT_{next(iter(settings)).upper()} is "):
        Settings.load(**settings)


@pytest.mark.slow
def test_another_name_is_refused_with_the_setting_except_by_health_checks(public):
    headers = {"Host": "other.example"}
    for path in ("/sign-in", "/api/v1/projects"):
        response = public.admin.get(path, headers=headers)
        assert response.status_code == 400
        assert "other.example" in response.text and "SKIMCOAT_ALLOWED_HOSTS" in response.text
    assert [public.admin.get("/", headers={"Host": host}).status_code for host in ("[:x", "web")] == [
        400,
        200,
    ]
    assert public.client().get("/healthz", headers=headers).is_success
    assert "ready" in public.client().get("/readyz", headers=headers).json()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "proxy"),
    [
        ("private", {}),
        ("public", {"source": PROXY}),
        ("public", {"keeps_host": False, "forwards": False}),
    ],
)
def test_cookies_links_and_redirects_behind_a_proxy(request, service, proxy):
    server = request.getfixturevalue(service)
    link = server.sign_in_link(server.person(admin=True).name)
    with tls_proxy(server, **proxy) as new_browser:
        browser, ours = new_browser(), {"Origin": f"https://{NAME}"}
        assert browser.get("/people").headers["location"] == "/sign-in?next=%2Fpeople"
        assert "set-cookie" not in browser.get(link).headers
        cookies = browser.post(link, headers=ours).headers.get_list("set-cookie")
        assert len(cookies) == 2
        assert all({"Secure", "HttpOnly", "SameSite=lax"} <= set(each.split("; ")) for each in cookies)
        assert browser.get("/people/?a=b").headers["location"] == "/people?a=b"
        added = browser.post(
            "/people", data={"name": f"via {len(proxy)}"}, headers=ours, follow_redirects=True
        )
        assert f'value="https://{NAME}/sign-in/' in added.text
        assert browser.post("/sign-out", headers={"Origin": "https://other.example"}).status_code == 403
        assert browser.post("/sign-out", headers=ours).status_code == 303
        assert browser.get("/api/v1/projects").status_code == 401


@pytest.mark.slow
@pytest.mark.parametrize(("source", "believed"), [(PROXY, "127.0.0.3"), ("127.0.0.1", "127.0.0.1")])
def test_only_a_trusted_proxy_says_where_a_request_comes_from(public, source, believed):
    form = {"name": f"through {source}", "password": "wrong"}
    for _ in range(5):
        login_limits.count(public.database, login_limits.of_stranger(form["name"], believed))
    with tls_proxy(public, source=source) as new_browser:
        claim = {"X-Forwarded-For": "192.0.2.9"}
        assert new_browser("127.0.0.3").post("/sign-in", data=form, headers=claim).status_code == 429
        neighbour = new_browser("127.0.0.4").post("/sign-in", data=form)
        assert neighbour.status_code == (401 if source == PROXY else 429)
    assert "192.0.2.9" not in public.log.read_text()


@pytest.mark.slow
def test_plain_http_keeps_its_cookies_and_an_untrusted_claim_of_https_is_ignored(private):
    browser = private.client(address=PROXY)
    link = private.sign_in_link(private.person().name)
    assert "Secure" not in browser.post(link, headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]
    assert browser.get("/api/v1/projects").is_success
