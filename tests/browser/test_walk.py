from tests.browser.walk import Walk


def test_a_random_walk_keeps_what_is_shown_stored_and_downloaded_equal(page, server):
    Walk(page, server, seed=1).round(actions=2)
