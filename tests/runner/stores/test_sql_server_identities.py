"""The token that SQL Server's driver is given, and for which servers."""

import pytest
from mssql_python.auth import AADAuth
from mssql_python.constants import ConstantsDDBC

from factories.definitions.errors import DefinitionError
from runner.cancel import CancelToken
from runner.errors import Failure
from runner.outbound.permissions import Permissions
from runner.stores.base import StoreContext
from runner.stores.sqlserver.session import token_attributes
from tests.runner.stores.support import declared, service, settings_of
from tests.support.web import CLIENT_SECRET

SCOPE = "https://database.windows.net//.default"
PRINCIPAL = {"tenant": "tenant", "servicePrincipalId": "app", "servicePrincipalKey": CLIENT_SECRET}


def attributes(permissions, **properties):
    target = settings_of(service("AzureSqlDatabase", **properties)).verified().target()
    assert "UID" not in target.odbc_connection_string()
    context = StoreContext("Subject", CancelToken(), permissions=permissions)
    return token_attributes(target, context)


def as_the_driver_packs(token):
    return {ConstantsDDBC.SQL_COPT_SS_ACCESS_TOKEN.value: AADAuth.get_token_struct(token)}


def test_a_service_principal_signs_in_with_its_key_or_its_certificate(azure, web):
    expected = as_the_driver_packs(f"app@{SCOPE}")
    assert attributes(azure.permissions, connectionString="Server=s", **PRINCIPAL) == expected
    certificate = {
        "authenticationType": "ServicePrincipal",
        "servicePrincipalCredentialType": "ServicePrincipalCert",
        "servicePrincipalEmbeddedCert": web.pfx("app", "opens it"),
        "servicePrincipalEmbeddedCertPassword": "opens it",
        "servicePrincipalKey": None,
    }
    assert attributes(azure.permissions, server="s", **PRINCIPAL | certificate) == expected


@pytest.mark.parametrize(
    "properties",
    [
        {"connectionString": "Data Source=tcp:mine.database.windows.net,1433;Initial Catalog=d"},
        {"server": "w.sql.azuresynapse.net", "authenticationType": "SystemAssignedManagedIdentity"},
    ],
)
def test_managed_identity_is_the_factorys_own_and_is_off_until_allowed(azure, properties):
    assert attributes(azure.permissions, **properties) == as_the_driver_packs(f"factory@{SCOPE}")
    with pytest.raises(Failure, match="Managed identity is off"):
        attributes(Permissions(), **properties)


def test_the_factorys_token_goes_to_no_other_server_and_over_no_unchecked_line(azure):
    with pytest.raises(Failure, match=r"not sent to 'other\.test'"):
        attributes(azure.permissions, server="other.test")
    for lax in ("Encrypt=False", "TrustServerCertificate=True", "HostNameInCertificate=x"):
        with pytest.raises(DefinitionError, match="certificate is checked"):
            attributes(azure.permissions, connectionString=f"Server=a.database.windows.net;{lax}")


def test_the_driver_takes_the_token_and_goes_on_to_the_server(azure, closed_port):
    where = {"server": f"127.0.0.1,{closed_port}", "connectTimeout": 1}
    store_type, linked = declared(service("SqlServer", **where, **PRINCIPAL))
    context = StoreContext("Subject", CancelToken(), permissions=azure.permissions)
    with pytest.raises(Failure, match=r"as 'app': .*(refused|timeout)"):
        store_type.open(linked, context, None).test()
    assert f"app@{SCOPE}" in context.secrets
