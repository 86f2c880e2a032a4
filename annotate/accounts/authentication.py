from django.utils.translation import gettext as _
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from annotate.accounts.links import user_of_token
from annotate.models import User


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token ...`, against tokens that are stored hashed."""

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_of_token(key)
        if user is None:
            raise AuthenticationFailed(_("This token is unknown, or has been revoked."))
        return user, None
