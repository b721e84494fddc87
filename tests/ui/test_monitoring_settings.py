from cairn.workspace.monitoring import webhook
from tests.judges import by_errors, with_a_judge
from tests.model_server import ModelServer
from tests.receiver import PATH, Receiver
from tests.traffic import report


def test_a_webhook_is_set_tested_and_removed(visit, shop):
    page = visit("settings", view="Webhook")
    with Receiver(200, 404) as receiver:
        page.fill("Address", receiver.url)
        page.click("Save")
        page.click("Save")
        page.click("Send a test")
        page.sees("Messages go to 127.0.0.1", "Delivered.")
        page.click("Send a test")
    assert "answered 404" in page.errors
    assert PATH not in page.text
    assert "whsec_" not in page.text
    visit().sees("The webhook is failing")
    page.click("Remove the webhook")
    assert webhook.state(shop) is None


def test_the_judge_is_measured_and_its_scores_are_marked_on_every_page(visit, user_context):
    with ModelServer(by_errors) as server:
        project = with_a_judge(user_context.create("desk"), server, counts=False)
        report(project, 1, None)
        page = visit("settings", view="Judge")
        assert page.widget("Let its scores count").disabled
        page.click("Measure on up to 100 runs")
        page.sees("Runs that failed", "100%", "of 20", "It agrees well enough")
        page.click("Let its scores count")
        page.click("Score up to")
    page.sees("1 model-labelled outcome")
    visit().sees("Model-labelled: 1 outcome")
    runs = visit("runs")
    runs.set("Model-labelled", True)
    runs.sees("Run 41, succeeded (model-labelled)", "1 to 1 of 1")
    runs.follow("Run 41")
    runs.sees("Succeeded (model-labelled)")
