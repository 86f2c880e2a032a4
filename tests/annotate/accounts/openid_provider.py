"""A real OpenID provider: Django OAuth Toolkit, in a process of its own. It prints its issuer.

python openid_provider.py FOLDER REDIRECT_ADDRESS

Its sign-in page takes any subject and claims. All of the protocol is the toolkit's.
"""

import sys
from wsgiref.simple_server import make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.shortcuts import redirect
from django.urls import include, path
from jwcrypto.jwk import JWK

urlpatterns = []


def sign_in(request):
    from django.contrib.auth import login
    from django.contrib.auth.models import User

    asked = request.GET
    claims = {"first_name": asked.get("name", asked["sub"]), "email": asked.get("email", "")}
    login(request, User.objects.update_or_create(username=asked["sub"], defaults=claims)[0])
    return redirect(asked["next"])


def main(folder, redirect_address):
    key = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None).decode()
    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/provider.sqlite3"}},
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),  # quicker
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        STATIC_URL="/static/",
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key,
            "PKCE_REQUIRED": True,
            "SCOPES": {name: name for name in ("openid", "profile", "email")},
        },
    )
    django.setup()
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator
    from oauth2_provider.settings import oauth2_settings

    class WithClaims(OAuth2Validator):
        def get_additional_claims(self, request):
            user = request.user
            address = {"email": user.email, "email_verified": True}
            return {"sub": user.username, "preferred_username": user.first_name, **address}

    oauth2_settings.OAUTH2_VALIDATOR_CLASS = WithClaims
    urlpatterns.extend([path("accounts/login/", sign_in), path("o/", include("oauth2_provider.urls"))])
    call_command("migrate", run_syncdb=True, verbosity=0)
    Application.objects.create(
        client_id="kappadesk",
        client_secret="secret",
        client_type="confidential",
        authorization_grant_type="authorization-code",
        redirect_uris=redirect_address,
        algorithm="RS256",
    )
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(f"http://127.0.0.1:{server.server_port}/o", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
