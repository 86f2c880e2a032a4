"""A project's members, invitations, and how each person labels."""

from rest_framework import serializers

from annotate.accounts import people
from annotate.accounts.people_api import Link, link_reply
from annotate.labels.criteria import find_criterion
from annotate.models import Membership, Role
from annotate.projects import members
from annotate.web.operations import RequestContext, operation
from annotate.web.paging import Paging, list_of, page, part_of
from annotate.web.serializers import Estimate, OnCriterion, Reply, RequestSerializer


class MemberSerializer(Reply):
    name = serializers.CharField(source="user.username")

    class Meta:
        model = Membership
        fields = ["name", "role"]


class RoleChoice(RequestSerializer):
    role = serializers.ChoiceField(Role.values)


class TeamQuery(Paging, OnCriterion):
    pass


class Figures(serializers.Serializer):
    name = serializers.CharField()
    answers = serializers.IntegerField()
    skips = serializers.IntegerField()
    seconds = Estimate(help_text="The median for an answer.")
    gold_accuracy = Estimate()
    kappa = Estimate(help_text="Against the others who labelled the same answers.")
    finding = serializers.CharField(
        allow_blank=True,
        help_text="`at_chance`: no better than chance. `unclear`: they or the others are, and nothing shows who.",
    )


@operation(Role.MANAGER, takes=Paging, gives=list_of(MemberSerializer))
def list_members(context: RequestContext) -> object:
    """Who is in the project"""
    return page(context, context.project.memberships.select_related("user"))


@operation(Role.MANAGER, takes=RoleChoice, gives=MemberSerializer)
def change_member(context: RequestContext, name: str) -> object:
    """Change a member's role"""
    user = members.find_member(context.project, name).user
    people.set_role(context.project, user, context.given["role"], by=context.user)
    return members.find_member(context.project, name)


@operation(Role.MANAGER)
def remove_member(context: RequestContext, name: str) -> None:
    """Take someone out of the project, keeping their labels"""
    members.remove_member(context.project, members.find_member(context.project, name).user, by=context.user)


@operation(Role.MANAGER, gives=Link, status=201)
def reset_member(context: RequestContext, name: str) -> object:
    """Make a link with which a member sets a new password

    409: they also work in a project that you do not manage.
    """
    return link_reply(context, people.reset_link(members.find_member(context.project, name).user, by=context.user))


@operation(Role.MANAGER, takes=RoleChoice, gives=Link, status=201)
def invite(context: RequestContext) -> object:
    """Make an invitation for one person"""
    return link_reply(context, members.invite(context.project, context.given["role"], by=context.user))


@operation(Role.MANAGER)
def withdraw_invitations(context: RequestContext) -> None:
    """Withdraw the unused invitations"""
    members.withdraw_invitations(context.project)


@operation(Role.MANAGER, takes=TeamQuery, gives=list_of(Figures))
def list_team_figures(context: RequestContext) -> object:
    """How much, how fast and how well each person labels"""
    from annotate.labels.team import team_figures  # NumPy would slow the server's start

    return part_of(context, team_figures(find_criterion(context.project, context.given["criterion"])))
