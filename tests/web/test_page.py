"""End-to-end tests of the review page in Chromium."""

import json
import random
import subprocess
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from ilk.sets import SetFile
from tests import synthetic_corpus
from tests.waiting import wait_until
from tests.web.conftest import TIMEOUT_MS

SELECTED_ROW = '.row[aria-selected="true"]'
IME_KEY_CODE = 229
MAX_TAB_STOPS = 30


def create_set(page, ui_server, *seeds):
    page.goto(ui_server.page_url)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("\n".join(seeds) + "\n\n")
    return wait_for_review(page, ui_server)


def wait_for_review(page, ui_server):
    """Wait for the review view, and return the file of the set that it shows."""
    expect(page.get_by_role("grid")).to_be_focused()
    fragment = page.evaluate("location.hash").removeprefix("#")
    [set_name] = parse_qs(fragment)["set"]
    return SetFile(ui_server.sets_directory / f"{set_name}.ilk")


def wait_until_saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved")


def type_and_save(page, keys):
    page.keyboard.type(keys)
    wait_until_saved(page)


def find_row(page, name):
    quoted_name = json.dumps(name, ensure_ascii=False)
    return page.locator(".row", has=page.locator(f".name:text-is({quoted_name})"))


def wait_for_stable_row(page, name):
    """Return a row once no pending ranking or evidence can replace its cells in the middle of a click."""
    row = find_row(page, name)
    wait_until_saved(page)
    expect(row.locator("mark")).to_be_attached()
    return row


def select_row(page, name):
    wait_for_stable_row(page, name).locator(".name").click()


def click_verdict(page, name, button_label):
    wait_for_stable_row(page, name).get_by_label(button_label).click()


def get_selected_name(page):
    return page.locator(f"{SELECTED_ROW} .name").text_content()


def read_verdicts(set_file):
    return {decision.spellings[0]: decision.verdict for decision in set_file.read().decisions}


def download_text(page, start_download):
    with page.expect_download() as download:
        start_download()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_seeds_to_export_makes_no_external_request(page, ui_server):
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(ui_server.page_url)

    page.get_by_label("Add a seed").fill("Toyta")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('Did you mean "Toyota"')

    page.get_by_label("Add a seed").fill("hon")
    page.get_by_role("option", name="Honda").click()
    page.keyboard.type("ford")
    page.get_by_role("button", name="Find more").click()
    assert wait_for_review(page, ui_server).read().seeds == ["Honda", "Ford"]
    for name in ("Toyota", "Honda"):
        expect(find_row(page, name).locator("mark")).to_have_text(name)

    click_verdict(page, "Yamaha", "Reject")
    click_verdict(page, "Audi", "Exclude")
    exported_names = download_text(page, page.get_by_role("button", name="Text").click).splitlines()
    assert set(exported_names) == set(synthetic_corpus.CLASS_MEMBERS["car"]) - {"Audi"}
    expect(page.locator(".labeled-list").first).to_be_visible()
    assert all(url.startswith(ui_server.origin) for url in requested_urls)


def test_review_with_keyboard_only(page, ui_server):
    set_file = create_set(page, ui_server, "Honda", "Ford")
    first_name = get_selected_name(page)
    type_and_save(page, "axu")  # Accept, exclude, undo.
    assert read_verdicts(set_file) == {first_name: "accept"}

    second_name = get_selected_name(page)
    type_and_save(page, f"m{first_name}\n")  # Merge.
    type_and_save(page, "nBoth\n")  # Rename.
    aliases_by_name = {member.name: member.aliases for member in set_file.read().members}
    assert aliases_by_name["Both"] == [first_name, second_name]

    type_and_save(page, f"s{second_name}\n")  # Split.
    expect(find_row(page, second_name)).to_have_count(1)
    type_and_save(page, "uuuu")
    assert not read_verdicts(set_file)

    type_and_save(page, "q")
    expect(page.locator(f"{SELECTED_ROW} .badge")).to_have_text("question")

    for _ in range(MAX_TAB_STOPS):
        page.keyboard.press("Shift+Tab")
        if page.evaluate("document.activeElement.textContent") == "CSV":
            break
    assert f'"{first_name}"' in download_text(page, lambda: page.keyboard.press("Enter"))


def test_new_ranking_does_not_move_selected_row(page, ui_server):
    create_set(page, ui_server, "Honda", "Ford")
    select_row(page, "Yamaha")
    box_before = find_row(page, "Yamaha").bounding_box()
    scores_before = page.locator(".score").all_text_contents()

    click_verdict(page, "Yamaha", "Reject")
    wait_until_saved(page)

    assert find_row(page, "Yamaha").bounding_box() == box_before
    scores_after = page.locator(".score").all_text_contents()
    changed_count = sum(before != after for before, after in zip(scores_before, scores_after, strict=False))
    assert changed_count > 1


def test_cut_can_be_dragged_and_reset(page, ui_server):
    seeds = ["Honda", "Ford"]
    set_file = create_set(page, ui_server, *seeds)
    default_member_count = len(set_file.read().members)
    assert default_member_count > len(seeds)

    page.get_by_role("slider").drag_to(page.locator(".bars"), target_position={"x": 1, "y": 40})
    wait_until_saved(page)
    assert len(set_file.read().members) == len(seeds)

    page.get_by_role("button", name="Use ilk’s cut").click()
    wait_until_saved(page)
    assert len(set_file.read().members) == default_member_count


def test_sense_becomes_set_and_lists_download(page, ui_server, corpus):
    page.goto(ui_server.page_url + "&view=senses&term=Georgia")
    states_card = page.locator(".sense", has=page.get_by_role("link", name="Ohio"))
    countries_card = page.locator(".sense", has=page.get_by_role("link", name="Peru"))
    expect(states_card.locator("blockquote mark").first).to_have_text("Georgia")
    expect(countries_card).not_to_contain_text("Ohio")

    page.get_by_role("link", name="See ").click()
    lines = download_text(page, page.get_by_role("button", name="Download").click).splitlines()
    expected_lists = [raw_list.to_dict() for raw_list in corpus.lists("Georgia")]
    assert [json.loads(line) for line in lines] == expected_lists

    page.go_back()
    states_card.get_by_role("button", name="Make a set").click()
    members = wait_for_review(page, ui_server).read().members
    assert {"Texas", "Utah"} <= {member.name for member in members}


def test_second_tab_and_closed_tab_lose_no_decision(page, ui_server):
    set_file = create_set(page, ui_server, "Honda", "Ford")
    second_page = page.context.new_page()
    second_page.goto(page.url)
    click_verdict(second_page, "Vespa", "Exclude")

    # The lock blocks the first decision's request, so the other four are still queued when the tab closes.
    with set_file.editing():
        page.keyboard.type("aaaaa")
        # Chromium limits how long a closing tab may run its handlers. This navigation runs them to the end.
        page.goto(f"{ui_server.origin}/icon.svg")
        page.close()

    expected_verdicts = ["accept"] * 5 + ["exclude"]
    wait_until(lambda: sorted(read_verdicts(set_file).values()) == expected_verdicts)


def test_server_restart_loses_no_decision_on_grpc_corpus(page, start_ui_server, synthetic_index, tmp_path):
    command = [sys.executable, "-m", "ilk", "serve", synthetic_index, "--listen", "127.0.0.1:0"]
    log_path = tmp_path / "log"
    with log_path.open("w") as log_file, subprocess.Popen(command, stderr=log_file) as grpc_server:
        try:
            wait_until(lambda: "\n" in log_path.read_text())
            startup_record = json.loads(log_path.read_text().splitlines()[0])
            source = f"grpc://{startup_record['address']}"
            ui_server = start_ui_server(source)
            set_file = create_set(page, ui_server, "Honda", "Ford")
            type_and_save(page, "a")

            ui_server.process.kill()
            ui_server.process.wait()
            page.keyboard.type("xx")
            expect(page.get_by_role("status")).to_have_text("Not saved yet")

            start_ui_server(source, ui_server.sets_directory, port=urlsplit(ui_server.origin).port)
            wait_until_saved(page)
        finally:
            grpc_server.terminate()
    assert sorted(read_verdicts(set_file).values()) == ["accept", "exclude", "exclude"]


def generate_japanese_documents(markup):
    """Return documents about cities and foods, with `markup` in each id and text."""
    rng = random.Random(0)
    names_by_verb = {
        "に旅行した": ["東京", "大阪", "京都", "札幌", "福岡", "仙台"],
        "を食べた": ["寿司", "天ぷら", "うどん", "カレー", "餃子", "ラーメン"],
    }
    texts = [
        "{}日に😀{}や{}、{}などが人気で、{}{}{}。".format(day, *rng.sample(names, 4), verb, markup)
        for day in range(60)
        for verb, names in names_by_verb.items()
    ]
    return [{"id": f"{markup}{index}", "text": text} for index, text in enumerate(texts)]


def test_japanese_input_method_works_and_markup_is_escaped(page, start_ui_server, build_test_index):
    markup = "<img src=x onerror=alert(1)>"
    ui_server = start_ui_server(build_test_index(generate_japanese_documents(markup), language="ja"))
    page.goto(ui_server.page_url)
    seed_field = page.get_by_role("combobox")
    expect(seed_field).to_be_focused()

    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "とう", "selectionStart": 2, "selectionEnd": 2})
    enter_during_composition = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": IME_KEY_CODE}
    devtools.send("Input.dispatchKeyEvent", enter_during_composition)
    expect(seed_field).to_have_value("とう")

    devtools.send("Input.insertText", {"text": "東"})
    page.get_by_role("option", name="東京").click()
    page.keyboard.type("大阪\n\n")
    assert wait_for_review(page, ui_server).read().seeds == ["東京", "大阪"]
    expect(find_row(page, "京都").locator("mark")).to_have_text("京都")

    select_row(page, "京都")
    type_and_save(page, f"n{markup}\n")
    for selector in ("h3", "blockquote p", "cite"):
        expect(page.locator(f".entry-details {selector}").first).to_contain_text(markup)
    expect(find_row(page, markup)).to_have_count(1)
    expect(page.locator("main img")).to_have_count(0)


class BlankPageHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def open_other_origin(page):
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPageHandler) as http_server:
        Thread(target=http_server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{http_server.server_port}/")
        http_server.shutdown()


def test_other_origin_can_neither_read_nor_change_a_set(page, ui_server):
    set_file = create_set(page, ui_server, "Honda", "Ford")
    original_content = set_file.path.read_bytes()
    url = f"{ui_server.origin}/api/change"
    change_request = {"name": set_file.path.stem, "changes": [{"action": "label", "text": "changed"}]}
    valid_body = json.dumps(change_request)
    key_header = {"Ilk-Key": ui_server.api_key}

    open_other_origin(page)
    fetch_text = "([url, options]) => fetch(url, options).then((response) => response.text(), () => '')"
    for options in ({}, {"mode": "no-cors", "credentials": "include"}, {"headers": key_header}):
        assert page.evaluate(fetch_text, [url, {"method": "POST", "body": valid_body} | options]) == ""

    def post_change(body, headers):
        return page.request.post(url, data=body, headers=headers, timeout=TIMEOUT_MS).status

    assert post_change(valid_body, {}) == HTTPStatus.FORBIDDEN
    assert post_change(valid_body, key_header | {"Host": "other.test"}) == HTTPStatus.BAD_REQUEST
    traversal_name = f"../{ui_server.sets_directory.name}/{set_file.path.stem}"
    traversal_body = json.dumps(change_request | {"name": traversal_name})
    for invalid_body in ("{", "[]", '{"name": 1}', traversal_body):
        assert post_change(invalid_body, key_header) == HTTPStatus.BAD_REQUEST
    assert set_file.path.read_bytes() == original_content

    assert post_change(valid_body, key_header) == HTTPStatus.OK
    assert set_file.read().label == "changed"


def test_login_url_has_no_api_key_and_works_once(page, ui_server, corpus):
    login_url = ui_server.process.stdout.readline().strip()
    assert login_url.startswith(ui_server.origin)
    assert ui_server.api_key not in login_url

    page.goto(login_url)
    expect(page.locator("#corpus")).to_have_text(corpus.name)

    page.evaluate("localStorage.clear()")
    page.goto(login_url)
    expect(page.get_by_role("alert")).to_contain_text("with its key")
