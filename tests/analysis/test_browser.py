"""The page in headless Chromium, which is kept offline."""

import shutil

import pytest
import soundfile

import hf_slu
import tones

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

MARKUP = "</script></title><img src=a.png onerror='document.title=1'><script>document.title=1"
LABEL = "\"'onmouseover=document.title=1;{{7*7}}&amp;"
WORD = '&lt;b&gt;"`x`{{7*7}}'


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """The open page, and every address that it asked for and every complaint that it made."""
    folder = tmp_path_factory.mktemp("page")
    soundfile.write(folder / "a.wav", tones.voice("do rome")[0], tones.RATE)
    odd = {"id": MARKUP, "speaker": MARKUP, "intent": MARKUP, "audio": str(folder / "a.wav")}
    said = [odd | {"text": f"<{LABEL}> {WORD} > <day> {'long' * 50} >"}]
    said += [{"id": n, "text": "<city> hull > <day> today >", "speaker": "ann"} for n in range(14)]
    heard = [odd | {"text": f"<{LABEL}> {WORD}s > <day> now >", "intent": MARKUP[1:]}]
    heard += [{"id": n, "text": f"<city> hull > {'today' if n < 12 else 'hooray'}"} for n in range(14)]
    for row in heard:
        row["concepts"] = [{"score": 0.5}] * row["text"].count("<")
    path = hf_slu.report(said, heard, said, output=folder / "report.html", normalize=False)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests, complaints = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.goto(path.as_uri())
        yield page, requests, complaints
        browser.close()


def test_the_users_text_stays_text(visit):
    page = visit[0]
    first = page.locator("article").first
    assert first.locator("h3").inner_text() == MARKUP
    assert first.locator(".concept").first.inner_text() == f"{LABEL} {WORD}"
    assert LABEL in page.locator("#label option").all_inner_texts()
    assert page.locator("script").count() == 1
    assert page.locator("img, [onerror], [onmouseover]").count() == 0


def test_the_filters_choose_utterances(visit):
    page = visit[0]
    shown = page.locator("article:visible")
    assert shown.count() == 10
    page.click("#more")
    assert shown.count() == 15
    page.select_option("#label", label=LABEL)
    assert shown.locator("h3").all_inner_texts() == [MARKUP]
    page.select_option("#label", label="day")
    page.select_option("#cause", label="Misheard words")
    assert shown.locator("h3").all_inner_texts() == [MARKUP, "12", "13"]
    page.locator(".findings a").first.click()
    assert page.inner_text("#matches") == "Showing 10 of 12"


def test_the_audio_plays(visit):
    play = """async audio => {
        audio.muted = true;
        await audio.play();
        await new Promise(done => audio.ontimeupdate = done);
        return audio.duration;
    }"""
    seconds = len(tones.voice("do rome")[0]) / tones.RATE
    assert visit[0].locator("audio").evaluate(play) == pytest.approx(seconds, abs=0.2)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_first_screen_says_what_to_fix_and_nothing_overflows(visit, width):
    page = visit[0]
    page.set_viewport_size({"width": width, "height": 720})
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(".findings h3").first.bounding_box()
    assert box["y"] + box["height"] < 720
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_nothing_is_fetched_or_refused(visit):
    page, requests, complaints = visit
    assert [address for address in requests if not address.startswith("data:")] == [
        page.url.partition("#")[0]
    ]
    assert complaints == []
