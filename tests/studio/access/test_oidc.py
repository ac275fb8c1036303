"""Signing in at an OpenID Connect provider on loopback, which signs with another library."""

import base64
import hashlib
import time
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.contrib.auth.models import User
from django.test import Client

from studio.access.grants import create_user, forget_password, set_password
from studio.access.links import owner_sign_in_path
from studio.config import IdentityProvider
from tests.support.web import reply

ADDRESS = "analyst@example.com"
KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class Provider:
    def __init__(self, server):
        self.issuer = server.url
        public = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
        metadata = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": server.on("/token", self._issue),
            "jwks_uri": server.on("/keys", reply(200, {"keys": [{**public, "kid": "1"}]})),
        }
        server.on("/.well-known/openid-configuration", reply(200, metadata))

    def sign_in(self, sub, client=None, back_in=None, wanted="/factories/", key=KEY, **claims):
        client = client or Client()
        there = client.get("/sign-in/oidc/", {"next": wanted}).url
        assert there.startswith(f"{self.issuer}/authorize?")
        self._asked, now = dict(parse_qsl(urlsplit(there).query)), int(time.time())
        usual = {"iss": self.issuer, "aud": "headrace", "iat": now, "exp": now + 600}
        usual |= {"nonce": self._asked["nonce"], "email": ADDRESS, "email_verified": True}
        algorithm = "RS256" if key else "none"
        self._token = jwt.encode({**usual, "sub": sub, **claims}, key, algorithm, {"kid": "1"})
        client, answer = back_in or client, {"code": "a-code", "state": self._asked["state"]}
        page = client.get(f"{self._asked['redirect_uri']}?{urlencode(answer)}", follow=True)
        return User.objects.filter(pk=client.session.get("_auth_user_id")).first(), page

    def _issue(self, handler):
        form = dict(parse_qsl(handler.received.body.decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        sent = (handler.headers["Authorization"], form["code"], proof.decode().rstrip("="))
        basic = f"Basic {base64.b64encode(b'headrace:secret').decode()}"
        if sent == (basic, "a-code", self._asked["code_challenge"]):
            granted = {"access_token": "a", "token_type": "Bearer", "id_token": self._token}
            reply(200, granted)(handler)
        else:
            reply(400, {"error": "invalid_grant"})(handler)


@pytest.fixture
def provider(db, settings, web):
    provider = Provider(web.serve(tls=True))
    settings.HEADRACE_OIDC = IdentityProvider(
        provider.issuer, "headrace", "secret", "email", "Our ID"
    )
    settings.HEADRACE_PERMISSIONS = replace(settings.HEADRACE_PERMISSIONS, ca_file=web.ca_file)
    return provider


def test_an_added_person_signs_in_and_from_then_on_has_no_password(provider):
    added, client = create_user(ADDRESS.upper(), "test"), Client()
    set_password(added, "set by whoever added it")
    assert "Sign in with Our ID" in client.get("/sign-in/").text
    user, page = provider.sign_in("first", client)
    assert (user, page.redirect_chain[0][0]) == (added, "/factories/")
    assert not user.has_usable_password()
    assert "no password here" in client.get("/account/", follow=True).text


def test_the_account_follows_the_person_and_not_the_address(provider):
    added = create_user(ADDRESS, "test")
    provider.sign_in("first")
    assert provider.sign_in("first", email="renamed@example.com")[0] == added
    user, page = provider.sign_in("second")
    assert (user, "tied to someone else" in page.text) == (None, True)
    forget_password(added, "test")
    assert provider.sign_in("second")[0] == added


@pytest.mark.parametrize(
    ("claims", "said"),
    [
        ({"email": "stranger@example.com"}, "There is no account for stranger@example.com"),
        ({"email": "owner"}, "There is no account for owner"),
        ({"email_verified": False}, "has not verified"),
        ({"aud": "another-program"}, "did not sign you in"),
        ({"iss": "https://elsewhere.test"}, "did not sign you in"),
        ({"nonce": "of another sign-in"}, "did not sign you in"),
        ({"exp": 1}, "did not sign you in"),
        ({"key": OTHER_KEY}, "did not sign you in"),
        ({"key": None}, "did not sign you in"),
    ],
)
def test_nobody_else_gets_in(provider, claims, said):
    create_user(ADDRESS, "test")
    owner_sign_in_path()
    user, page = provider.sign_in("other", **claims)
    assert (user, said in page.text) == (None, True)


def test_a_reply_counts_only_in_the_browser_that_asked_and_leads_only_to_this_site(provider):
    create_user(ADDRESS, "test")
    assert provider.sign_in("first", back_in=Client())[0] is None
    assert provider.sign_in("first", wanted="//elsewhere.test/")[1].redirect_chain[0][0] == "/"


def test_a_provider_that_is_not_trusted_or_not_set_up_leaves_the_password_form(provider, settings):
    settings.HEADRACE_PERMISSIONS = replace(settings.HEADRACE_PERMISSIONS, ca_file=None)
    assert "cannot be reached" in Client().get("/sign-in/oidc/", follow=True).text
    settings.HEADRACE_OIDC = None
    assert Client().get("/sign-in/oidc/").status_code == 404
