import pytest

from cairn.errors import CairnError
from cairn.evolution.plan import AgentSettings, Plan
from cairn.models.choice import ModelChoice, Role
from cairn.records.team import TeamRole
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.goals import editing
from cairn.workspace.graphs import diagrams, drafts, live, versions
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import NotFoundError, configure
from cairn.workspace.review import proposals, proposing, reviewing, revising, triage
from cairn.workspace.runs import outcomes, run_analysis, run_records
from cairn.workspace.team import audit, backups, members, models
from cairn.workspace.team.rights import ForbiddenError, UnknownCallerError
from tests.builders import graph, project_with, shop_runs
from tests.workspace.helpers import SKELETON, SOUND, delete, propose, reworded

LADDER = ["viewer", "expert", "reviewer", "admin"]
MODEL = ModelChoice(name="any", url="http://127.0.0.1:1/v1")
LEAST_ROLE = [
    ("expert", lambda p: drafts.take_graph(p, SOUND)),
    ("expert", lambda p: propose(p, reworded(SOUND, 1, guidance="Ask"))),
    ("expert", lambda p: reviewing.comment(p, 1, "Why?")),
    ("expert", lambda p: outcomes.mark(p, 1, 0.5, run_records.get(p, 1).score)),
    ("expert", lambda p: editing.write(p, "ship", description="Ship it")),
    ("expert", lambda p: evolutions.start(p, 1)),
    ("expert", lambda p: evolutions.cancel(p, 1)),
    ("reviewer", lambda p: evolutions.start(p, 1, auto_approve=True)),
    ("reviewer", lambda p: reviewing.reject(p, 2, "No")),
    ("reviewer", lambda p: reviewing.lift(p, 2)),
    ("reviewer", lambda p: triage.approve_together(p, [1], "Fine")),
    ("reviewer", lambda p: versions.roll_back(p, 1, "Sorry")),
    ("reviewer", live.refresh),
    ("admin", lambda p: models.choose(p, Role.REFINER, MODEL)),
    ("admin", lambda p: agents.set_up(p, agent="refund-desk", max_runs=10)),
    ("admin", lambda p: members.set_role(p, "new@example.com", TeamRole.VIEWER)),
    ("admin", lambda p: members.issue_token(p, "bot", TeamRole.AGENT)),
    ("admin", lambda p: members.revoke_token(p, 1)),
    ("admin", lambda p: delete(p, [1])),
]


def member(user_context, project, role, name=""):
    address = f"{name or role}@example.com"
    members.set_role(project, address, TeamRole(role))
    return user_context.for_member(address).open(project.name)


def test_each_act_needs_its_role_and_a_refused_one_leaves_no_trace(user_context, shop):
    for each in (SOUND, reworded(SOUND, guidance="Greet")):
        propose(shop, each)
    people = [member(user_context, shop, role) for role in LADDER]
    for least, act in LEAST_ROLE:
        before = audit.entries(shop)
        for person in people[: LADDER.index(least)]:
            with pytest.raises(ForbiddenError, match=f"Your role is {person.role}"):
                act(person)
        assert audit.entries(shop) == before
        act(people[LADDER.index(least)])
    done = {(entry["person"], entry["action"]) for entry in audit.entries(shop)}
    assert done >= {
        ("expert@example.com", "proposed"),
        ("expert@example.com", "changed"),
        ("expert@example.com", "cancelled"),
        ("reviewer@example.com", "approved"),
        ("reviewer@example.com", "rejected"),
        ("reviewer@example.com", "rolled back"),
        ("admin@example.com", "configured"),
        ("admin@example.com", "deleted"),
    }


def test_only_an_admin_reaches_a_model_raises_a_budget_or_exports(user_context, shop, tmp_path):
    agents.set_up(shop, max_model_calls=10)
    reviewer = member(user_context, shop, "reviewer")
    for act in (
        lambda: models.try_out(reviewer, Role.REFINER, MODEL),
        lambda: evolutions.start(reviewer, 1, plan=Plan(setup=AgentSettings())),
        lambda: backups.export_project(reviewer, tmp_path / "out"),
    ):
        with pytest.raises(ForbiddenError):
            act()
    assert evolutions.start(reviewer, 1, plan=Plan(setup=AgentSettings(max_model_calls=5))).id == 1


def test_a_refused_act_pays_no_model_and_no_embedder(user_context, shop, monkeypatch):
    propose(shop, SOUND)
    viewer = member(user_context, shop, "viewer")
    monkeypatch.delattr(SnapshotFitter, "fit_version")
    for act in (diagrams.drafting_model, live.refresh, lambda p: versions.roll_back(p, 1, "Sorry")):
        with pytest.raises(ForbiddenError):
            act(viewer)


def test_a_change_of_role_holds_for_a_project_that_is_already_open(user_context, shop):
    expert = member(user_context, shop, "expert")
    assert run_analysis.explore(expert, run_analysis.RunSelection(False))
    members.set_role(shop, expert.person, None)
    for act in (
        lambda p: propose(p, SOUND),
        lambda p: run_records.page(p, 0, 10),
        lambda p: run_analysis.explore(p, run_analysis.RunSelection(False)),
        audit.as_csv,
        diagrams.drafting_model,
    ):
        with pytest.raises(ForbiddenError, match="no longer"):
            act(expert)


@pytest.mark.parametrize("address", ["expert@example.com", "root@example.com"])
def test_signing_out_ends_that_sign_in_wherever_it_is_open(
    user_context, shop, monkeypatch, address
):
    monkeypatch.setenv("CAIRN_ADMINS", "root@example.com")
    member(user_context, shop, "expert")
    laptop, phone = (
        user_context.for_member(address, each).open("shop") for each in ("laptop", "phone")
    )
    for _ in range(2):
        members.sign_out(user_context, "laptop")
    for act in (audit.entries, lambda p: propose(p, SOUND)):
        with pytest.raises(UnknownCallerError, match="signed out"):
            act(laptop)
        act(phone)


@pytest.mark.parametrize("own_role", [None, TeamRole.VIEWER, TeamRole.ADMIN])
def test_a_removed_person_is_not_let_in_by_their_domain(user_context, shop, own_role):
    members.set_role(shop, "*@example.com", TeamRole.REVIEWER)
    if own_role:
        members.set_role(shop, "ann@example.com", own_role)
    members.set_role(shop, "Ann@example.com", None)
    ann = user_context.for_member("ann@example.com")
    assert (ann.names(), user_context.for_member("bob@example.com").names()) == ([], ["shop"])
    assert [row.address for row in members.members(shop)] == ["*@example.com"]
    assert members.kept_out(shop) == ["ann@example.com"]
    with pytest.raises(NotFoundError):
        members.set_role(shop, "ann@example.com", None)
    members.set_role(shop, "ann@example.com", TeamRole.VIEWER)
    assert (ann.open("shop").role, members.kept_out(shop)) == ("viewer", [])


@pytest.mark.parametrize("entry", ["ann@example.com", "*@example.com"])
def test_a_token_never_may_do_more_than_its_issuer(user_context, shop, entry):
    members.set_role(shop, entry, TeamRole.ADMIN)
    ann = user_context.for_member("ann@example.com").open("shop")
    tokens = [members.issue_token(ann, role, role)[1] for role in (TeamRole.ADMIN, TeamRole.AGENT)]
    owners = members.issue_token(shop, "owner's", TeamRole.ADMIN)[1]
    assert [row.name for row in members.set_role(shop, entry, TeamRole.EXPERT)] == ["admin"]
    assert [row.name for row in members.set_role(shop, entry, None)] == ["agent"]
    members.set_role(shop, entry, TeamRole.ADMIN)
    for token in tokens:
        with pytest.raises(UnknownCallerError):
            user_context.for_token(token)
    assert user_context.for_token(owners).names() == ["shop"]


def test_leaving_cairn_admins_stops_ones_tokens(user_context, shop, monkeypatch):
    monkeypatch.setenv("CAIRN_ADMINS", "root@example.com, ann@example.com")
    row, token = members.issue_token(
        user_context.for_member("ann@example.com").open("shop"), "bot", TeamRole.AGENT
    )
    assert user_context.for_token(token).names() == ["shop"]
    with pytest.raises(CairnError, match="is in CAIRN_ADMINS"):
        members.set_role(shop, "ann@example.com", None)
    monkeypatch.setenv("CAIRN_ADMINS", "root@example.com")
    assert members.lapsed_tokens(shop) == {row.id}
    with pytest.raises(UnknownCallerError, match="lost their role"):
        user_context.for_token(token)


def test_a_repeated_request_issues_one_token(shop):
    token = members.new_token()
    issued = [members.issue_token(shop, "bot", TeamRole.AGENT, token)[0].id for _ in range(2)]
    assert issued == [row.id for row in members.tokens(shop)] * 2


def test_other_peoples_projects_do_not_exist(user_context, shop, monkeypatch):
    user_context.create("secret")
    members.set_role(shop, "*@Example.com", TeamRole.EXPERT)
    members.set_role(shop, "intern@example.com", TeamRole.VIEWER)
    someone = user_context.for_member("Someone@EXAMPLE.com")
    assert (someone.names(), someone.open("shop").role) == (["shop"], "expert")
    assert user_context.for_member("intern@example.com").open("shop").role == "viewer"
    assert user_context.for_member("someone@example.com.example.org").names() == []
    for name in ("secret", "new"):
        with pytest.raises(NotFoundError, match="that you may open"):
            project_with(someone, shop_runs(1), name)
    with pytest.raises(ForbiddenError):
        someone.create("new")
    monkeypatch.setenv("CAIRN_ADMINS", "first@example.org, SOMEONE@example.com")
    assert user_context.for_member("someone@example.com").names() == ["secret", "shop"]


def test_an_admin_cannot_lock_themselves_out(user_context, shop):
    admin = member(user_context, shop, "admin")
    with pytest.raises(CairnError, match="your own admin role"):
        members.set_role(admin, admin.person, TeamRole.VIEWER)
    assert members.members(shop)[0].role == "admin"


def test_a_token_is_stored_hashed_opens_one_project_and_can_be_revoked(user_context, shop):
    user_context.create("other")
    row, token = members.issue_token(shop, "bot", TeamRole.EXPERT)
    assert token[6:] not in repr([*members.tokens(shop), audit.entries(shop)])
    bot = user_context.for_token(token)
    assert (bot.names(), bot.person) == (["shop"], "Local user (token “bot”)")
    opened = bot.open("shop")
    members.revoke_token(shop, row.id)
    for act in (lambda: user_context.for_token(token), lambda: propose(opened, SOUND)):
        with pytest.raises(UnknownCallerError):
            act()


def test_nobody_approves_their_own_edits_where_the_project_says_so(user_context, shop):
    configure(shop, shop.settings().model_copy(update={"second_person": True}))
    author, other = (
        member(user_context, shop, "admin", "author"),
        member(user_context, shop, "reviewer"),
    )
    first = propose(author, SKELETON)
    by_token = user_context.for_token(members.issue_token(author, "ci", TeamRole.REVIEWER)[1]).open(
        "shop"
    )
    for same in (author, by_token):
        with pytest.raises(ForbiddenError, match="another person"):
            reviewing.approve(same, first, "Mine")
    assert (reviewing.waiting_for(author), reviewing.waiting_for(other)) == (0, 1)
    reviewing.approve(other, first, "Fine")

    wider = propose(author, graph("start>find_user>verify>get_order>refund"))
    amended = revising.amend(other, wider, proposals.get(other, wider).edits[:1])
    for writer in (author, other):
        with pytest.raises(ForbiddenError, match="another person"):
            reviewing.approve(writer, amended, "Ours")

    both = [propose(author, reworded(SKELETON, n, guidance="Ask")) for n in (0, 1)]
    with pytest.raises(ForbiddenError, match="Leave out proposal"):
        triage.approve_together(author, both, "Mine")
    assert triage.approve_together(other, both, "Fine").status == "approved"


def test_the_audit_trail_stays_text_in_a_spreadsheet(shop):
    proposing.propose(shop, SOUND, "=SUM(A1)")
    header, *_, last = audit.as_csv(shop).splitlines()
    assert header == '\ufeff"time","person","action","subject","reason","proposal"'
    assert last.endswith('"Local user","published","Version 1","\'=SUM(A1)",""')
