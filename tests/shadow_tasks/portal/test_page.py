import gzip
import re

import pytest


@pytest.mark.parametrize("path", ["/", "/tasks/any-id", "/invite", "/reset", "/forgot"])
def test_each_address_gets_the_page_under_a_strict_policy(client, path):
    response = client.get(path)
    policy = response["Content-Security-Policy"]
    assert b'<div id="root">' in response.content
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|http|data:", policy)


def test_other_addresses_are_not_the_page(client):
    assert [client.get(path).status_code for path in ("/api/v1/nothing", "/favicon.ico")] == [404, 404]


def test_all_scripts_together_are_under_250_kb_on_the_wire(client):
    def fetch(url):
        response = client.get(url, headers={"Accept-Encoding": "gzip"})
        assert (response["Content-Encoding"], "immutable" in response["Cache-Control"]) == ("gzip", True)
        return b"".join(response.streaming_content)

    names, sent = re.findall(r"assets/[\w-]+\.js", client.get("/").content.decode()), {}
    for name in names:  # Grows as scripts name the ones that they load later.
        if name not in sent:
            sent[name] = fetch(f"/static/portal/{name}")
            names += re.findall(r"assets/[\w-]+\.js", gzip.decompress(sent[name]).decode())
    assert any("TaskPage" in name for name in sent)
    assert sum(map(len, sent.values())) < 250_000
