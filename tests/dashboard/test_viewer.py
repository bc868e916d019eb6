from playwright.sync_api import expect

from tests.support.proxy import proxy_for
from tests.support.tokens import new_token


def test_a_viewer_watches_under_a_prefix_until_the_token_is_revoked(page, server, http, lab):
    film, hidden = lab(), lab()
    film.run(lambda x, y: x + y, 6)
    film.one()
    viewer, refused = new_token(http, "viewer", film.definition["name"]), []
    page.on("response", lambda answer: answer.status == 403 and refused.append(answer.url))
    with proxy_for(server, "/beamline/7") as (url, strays):
        page.goto(f"{url}/#token={viewer.token}")
        link = page.get_by_role("link", name=film.definition["name"])
        expect(link).to_be_visible()
        expect(page.locator("#token")).to_have_text(f"{viewer.name} (viewer)")
        for text in hidden.definition["name"], "New campaign":
            expect(page.get_by_text(text)).to_have_count(0)
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/beamline/7"]

        with page.expect_response("**/slice") as sliced:
            link.click()
        assert sliced.value.ok
        page.get_by_label("No.").fill("2")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Latest")).to_be_visible()
        expect(page.locator(".plans li")).to_have_count(1)
        assert set(page.locator("#heading, main").get_by_role("button").all_inner_texts()) == {
            "Compute",
            "Export",
            "Latest",
        }
        expect(page.get_by_label("Measure here")).to_have_count(0)

        http.delete(f"/tokens/{viewer.name}")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

        page.goto(f"{url}/docs#/server/health")
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"{url}/health*") as tried:
            page.get_by_role("button", name="Execute").click()
        assert tried.value.ok
    assert (strays, refused) == ([], [])
