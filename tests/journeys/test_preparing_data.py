"""An instructor prepares the data of a forecasting competition in a browser."""

from playwright.sync_api import expect

from tests.support.browser_steps import click_control, drop_file
from tests.support.tables import make_daily_sales, to_csv


def test_instructor_drops_column_splits_again_and_replaces_file(site, browser):
    (api,) = site.create_api_sessions("forecaster@example.edu", instructor=True)
    api.post(
        "courses/", json={"slug": "forecasts", "name": "Forecasts", "time_zone": "UTC"}
    ).raise_for_status()
    page, sales = (
        browser.open_page(site.create_sign_in_links("forecaster@example.edu")[0]),
        make_daily_sales(),
    )
    page.goto(f"{site.url}/courses/forecasts/competitions/new/")
    page.get_by_label("Title").fill("Daily sales")
    drop_file(page, "sales.csv", to_csv(sales.assign(thousands=sales.sales / 1000)))
    expect(page.get_by_label("Time column")).to_have_value("day")
    page.get_by_label("Column to predict").select_option("sales")
    click_control(page, "Create a draft")
    expect(page.get_by_text("Split by time on 'day'")).to_be_visible()
    expect(page.get_by_text("Drop the column.")).to_be_visible()
    click_control(page, "Drop the column")
    expect(page.get_by_text("Dropped “thousands” from test.csv and train.csv")).to_be_visible()

    click_control(page, "Split")
    page.get_by_label("Test share (%)").fill("20")
    click_control(page, "Split again")
    expect(page.get_by_text("80 rows are for training")).to_be_visible()

    click_control(page, "Data files")
    drop_file(page, "train.csv", to_csv(sales[:50]))
    click_control(page, "Upload")
    page.get_by_label("Replace the existing train.csv").check()
    click_control(page, "Upload")
    expect(page.get_by_text("Added train.csv")).to_be_visible()
