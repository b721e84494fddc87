def test_the_snippet_names_this_server_whose_api_reference_needs_no_other_host(visitor, server):
    server.user_context.create("connected")
    visitor.open("settings", project="connected", view="Connect")
    visitor.sees(f"cairn.Client('{server.url}').guide('connected')")
    visitor.page.goto(f"{server.url}/api/docs")
    visitor.sees("Model proxy")
