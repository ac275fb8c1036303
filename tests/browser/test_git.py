import json

from playwright.sync_api import expect

from tests.support.documents import pipeline, text_of, wait
from tests.support.git import Origin


def load(seconds):
    return pipeline("Load", wait("Pause", seconds))


def press(studio, name, outcome):
    with studio.page.expect_navigation():
        studio.page.get_by_role("button", name=name, exact=True).click()
    expect(studio.page.get_by_text(outcome).first).to_be_visible()


def open_git(studio):
    with studio.page.expect_navigation():
        studio.page.locator("#branch-link").click()


def edit_on_a_new_branch(studio, author_page, branch, resource):
    page = studio.page
    page.goto(author_page)
    open_git(studio)
    page.get_by_label("New branch").fill(branch)
    press(studio, "Create", f"new branch '{branch}'")
    page.goto(f"{author_page}pipeline/Load/")
    studio.paste(text_of(resource))
    studio.save()
    expect(page.locator("#branch-link")).to_contain_text("Not committed")
    studio.photograph("git-author")
    open_git(studio)
    page.get_by_label("Commit message").fill(f"Wait as {branch} needs")
    studio.photograph("git-changes")
    press(studio, "Commit", f"Wait as {branch} needs")


def test_two_people_edit_conflict_merge_and_publish(headrace, page, studio, tmp_path):
    origin = Origin(tmp_path / "git")
    origin.commit(load(0), root="adf/", files={"README.md": "Not ours"})
    headrace.variables["HEADRACE_FILE_ROOTS"] = str(tmp_path / "git")
    page.goto(headrace.serve("--local")[1])
    with page.expect_navigation():
        studio.create_factory("shop", 2)
    home = page.url.partition("/factories/")[0]
    author_page = f"{home}/factories/shop/author/"
    page.goto(f"{home}/factories/shop/manage/")
    with page.expect_navigation():
        studio.follow("Git")
    page.get_by_label("Repository URL").fill(str(origin.path))
    page.get_by_label("Root folder").fill("/adf")
    studio.photograph("git-connect")
    press(studio, "Connect", "From outside")

    headrace(
        "user",
        "add",
        "analyst",
        "--role",
        "Contributor",
        "--password-stdin",
        typed="a long phrase\n",
    )
    colleague = type(studio)(page.context.browser.new_page(viewport=page.viewport_size))
    colleague.barriers = studio.barriers
    colleague.page.goto(author_page)
    colleague.page.get_by_label("Username").fill("analyst")
    colleague.page.get_by_label("Password").fill("a long phrase")
    press(colleague, "Sign in", "Choose a resource")

    edit_on_a_new_branch(studio, author_page, "short", load(1))
    edit_on_a_new_branch(colleague, author_page, "long", load(9))
    press(studio, "Merge into main and push", "Merged 'short' into 'main'")
    press(colleague, "Update from main", "Both have changed 1 resource")
    expect(colleague.page.locator("del")).to_contain_text('"waitTimeInSeconds": 9')
    expect(colleague.page.locator("ins")).to_contain_text('"waitTimeInSeconds": 1')
    colleague.page.get_by_label("Keep long").check()
    colleague.photograph("git-conflict")
    press(colleague, "Finish the merge", "Merged 'main' into 'long'")
    press(colleague, "Merge into main and push", "Merged 'long' into 'main'")

    page.get_by_label("Branch", exact=True).select_option("main")
    press(studio, "Switch", "You are on 'main'")
    page.goto(author_page)
    studio.press("Publish")
    expect(page.get_by_role("dialog", name="Publish")).to_contain_text('"waitTimeInSeconds": 9')
    studio.photograph("git-publish")
    studio.press("Publish now")
    expect(page.get_by_text("Published version 1")).to_be_visible()

    assert json.loads(origin.show("adf/pipeline/Load.json")) == load(9).document
    assert origin.files() == ["README.md", "adf/pipeline/Load.json"]
    assert set(origin("log", "--format=%an: %s", "main").splitlines()) == {
        "Outsider: From outside",
        "owner: Wait as short needs",
        "analyst: Wait as long needs",
        "analyst: Merge main into long",
    }
    origin.everything()
