"""One run: a fresh group, each page in turn, and the cleanup."""

import tempfile
import threading
import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from .cairn import Cairn
from .errors import LiveError, StoppedError
from .lifecycle import Lifecycle, Site
from .loopback import listen
from .owned import Owned
from .pages import Page
from .proxy import Proxy
from .recording import Recorder
from .report import say, verdict


def run_page(lifecycle: Lifecycle, recorder: Recorder) -> bool:
    failed: list[str] = []
    for step, work in lifecycle.steps().items():
        name, started = f"{lifecycle.page.name}/{step}", time.monotonic()
        # After any other failure the later steps still have something to tell.
        if "create" in failed and step != "destroy":
            verdict("skipped", name)
            continue
        try:
            work()
            verdict("ok", f"{name} ({time.monotonic() - started:.1f} s)")
        except StoppedError:
            raise
        # Even a reply that trips the suite itself must not hide the other pages.
        except Exception as error:
            failed.append(step)
            is_expected = isinstance(error, LiveError)
            verdict("FAILED", name, str(error) if is_expected else traceback.format_exc())
        finally:
            recorder.save(name)
    return not failed


def run(
    pages: Sequence[Page], site: Site, binary: Path, recorder: Recorder, stop: threading.Event
) -> bool:
    """Tells whether every step passed and nothing is left."""
    owned = Owned(recorder.upstream)
    proxy = Proxy(recorder, owned)
    passed: dict[str, bool] = {}
    say(f"Working in {site.group}")
    try:
        owned.make_group(site.group, site.location)
        with tempfile.TemporaryDirectory(prefix="cairn-live-") as work, listen(proxy.answer) as url:
            cairn = Cairn(binary, url, proxy.token, site.subscription, stop)
            for page in pages:
                lifecycle = Lifecycle(page, site, cairn, proxy, Path(work))
                passed[page.name] = run_page(lifecycle, recorder)
    except LiveError as error:
        verdict("FAILED", "setup", str(error))
    except StoppedError:
        say("Stopped by a signal.")
    finally:
        say("Cleaning up. Signals do not stop this.")
        is_clean = owned.remove()
    for page in pages:
        word = {True: "ok", False: "FAILED", None: "not run"}[passed.get(page.name)]
        verdict(word, page.name)
    verdict("ok" if is_clean else "FAILED", "cleanup")
    return is_clean and all(passed.get(page.name) for page in pages)
