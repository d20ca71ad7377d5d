"""Take the README's screenshots of the demo."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.support.browser import open_browser
from tests.support.site import Site

OUTPUT_DIRECTORY = Path(__file__).parents[2] / "docs" / "images"
SCREENSHOTS = {
    "leaderboard": ("student", "c/pump-failures/leaderboard/"),
    "debrief": ("instructor", "c/pump-failures/manage/debrief/"),
    "gradebook": ("instructor", "c/pump-failures/manage/gradebook/"),
}

if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    with (
        TemporaryDirectory() as data_directory,
        Site(Path(data_directory), "--demo") as site,
        open_browser() as browser,
    ):
        pages = dict(
            zip(["instructor", "student"], map(browser.open_page, site.read_sign_in_links()), strict=True)
        )
        for name, (role, path) in SCREENSHOTS.items():
            pages[role].goto(f"{site.url}/{path}", wait_until="networkidle")
            pages[role].screenshot(path=(image_path := OUTPUT_DIRECTORY / f"{name}.png"))
            Image.open(image_path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
                image_path, optimize=True
            )
