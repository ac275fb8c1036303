"""How ADF's keys look in a form. A declared key that is not here still gets its control."""

import re
from dataclasses import dataclass

from factories.definitions.errors import JsonPath


@dataclass(frozen=True)
class Look:
    label: str = ""
    control: str = ""
    """Where the field's kind does not say enough."""
    only: str = ""
    """The traits of which the form must have one. A key that is set is always shown."""
    is_main: bool = False
    """It is not folded away."""
    is_rare: bool = False
    """It is folded away even among few."""
    hints: tuple[str, ...] = ()


def _all(names: str, look: Look) -> dict[str, Look]:
    return dict.fromkeys(names.split(), look)


OLDER = Look(only="never")
_SQL_SERVER = "AzureSqlDatabase SqlServer AzureSqlDW AzureSqlMI"
_QUERIED = "CosmosDb MongoDbCollection Cassandra OData SalesforceV2 SapBW"
_WITH_A_KEY = "SshPublicKey MultiFactor"
_BUCKETS = "AmazonS3 AmazonS3Compatible GoogleCloudStorage OracleCloudStorage"
_WEB = "rest HttpServer"

LOOKS: dict[str, Look] = {
    **_all("activities ifTrueActivities ifFalseActivities defaultActivities", Look(control="none")),
    **_all("location.type source.type sink.type", Look(control="none")),
    # Linked services
    "connectionString": Look("Connection string", is_main=True),
    "url": Look("URL", is_main=True),
    "baseUrl": Look("Base URL"),
    "functionAppUrl": Look("Function app URL"),
    "sasUri": Look("SAS URL"),
    "sasToken": Look("SAS token"),
    "host": Look(is_main=True),
    "dataLakeStoreUri": Look("Data Lake Store URL"),
    "serviceUrl": Look("Service URL"),
    "enableSsl": Look("Use TLS"),
    **_all("privateKeyContent passPhrase", Look(only=_WITH_A_KEY, is_main=True)),
    "privateKeyPath": Look(only=_WITH_A_KEY),
    "sessionToken": Look(only="TemporarySecurityCredentials", is_main=True),
    "authenticationType": Look("Authentication", is_main=True),
    **_all(
        "userName username", Look("User name", only="Basic Digest Sftp Hdfs database", is_main=True)
    ),
    "password": Look(
        only="Basic Digest MultiFactor FileServer ClientCertificate database", is_main=True
    ),
    "embeddedCertData": Look("Certificate", only="ClientCertificate", is_main=True),
    "pfx": Look("Certificate (PFX)", only="ClientCertificate", is_main=True),
    **_all(
        "tokenEndpoint clientId clientSecret",
        Look(only="OAuth2ClientCredential AADServicePrincipal", is_main=True),
    ),
    **_all(
        "aadResourceId tenant servicePrincipalId servicePrincipalKey",
        Look(
            only="AzureBlobFS AzureDataLakeStore AadServicePrincipal ServicePrincipal", is_main=True
        ),
    ),
    **_all(
        "servicePrincipalCredentialType servicePrincipalCredential servicePrincipalEmbeddedCert "
        "servicePrincipalEmbeddedCertPassword",
        Look(only="AzureBlobFS AzureDataLakeStore AadServicePrincipal ServicePrincipal"),
    ),
    **_all("privateKey privateKeyPassphrase", Look(only="KeyPair", is_main=True)),
    "authHeaders": Look("Secret headers", "secret pairs"),
    "credential": Look("Credential", "credential"),
    # Datasets
    "container": Look(only="AzureBlobStorageLocation", is_main=True),
    "fileSystem": Look(only="AzureBlobFSLocation", is_main=True),
    "location.bucketName": Look("Bucket", only=_BUCKETS, is_main=True),
    "location.version": Look(only=_BUCKETS),
    "useBinaryTransfer": Look(only="FtpServer"),
    "useTempFileRename": Look(only="Sftp"),
    **_all("listAfter listBefore", Look(only="AzureDataLakeStore")),
    "relativeUrl": Look("Relative URL", only="HttpServerLocation HttpFile rest", is_main=True),
    "location.folderPath": Look("Folder", only="path", is_main=True),
    "location.fileName": Look("File", only="path", is_main=True),
    "columnDelimiter": Look("", "characters", is_main=True, hints=(",", ";", "|", "\\t")),
    "rowDelimiter": Look("", "characters", hints=("\\r\\n", "\\n", "\\r")),
    "quoteChar": Look("Quote character", "characters", is_main=True, hints=('"', "'", "none")),
    "escapeChar": Look("Escape character", "characters", hints=("\\", '"', "none")),
    "firstRowAsHeader": Look(is_main=True),
    "encodingName": Look("Encoding", is_main=True, hints=("UTF-8", "UTF-16", "Windows-1252")),
    "compression": Look(
        only="Binary Json Excel Xml AzureBlob FileShare HttpFile "
        "AmazonS3Object AzureDataLakeStoreFile"
    ),
    "compressionCodec": Look("Compression"),
    **_all("schema table", Look(only="v2")),
    "tableName": Look("Table", only="v1"),
    "partitionedBy": Look(control="json", only="v1"),
    "jsonPathDefinition": Look("JSON paths", "pairs"),
    "paginationRules": Look(control="pairs", only="rest", is_main=True),
    **_all("requestMethod httpRequestTimeout requestInterval", Look(only=_WEB)),
    "requestBody": Look(control="code", only=_WEB),
    "additionalHeaders": Look(control="pairs", only=_WEB),
    "httpCompressionType": Look("HTTP compression", only="rest"),
    "typeProperties.httpRequestTimeout": Look("Request timeout"),
    # Sources and sinks
    "storeSettings": Look(control="flat", only="files HttpServer"),
    "formatSettings": Look(control="flat", only="files HttpServer"),
    **_all("location format", Look(control="flat")),
    "storeSettings.recursive": Look("Recursively", only="files", is_main=True),
    **_all("wildcardFolderPath wildcardFileName", Look(only="files", is_main=True)),
    **_all(
        "prefix fileListPath enablePartitionDiscovery partitionRootPath modifiedDatetimeStart "
        "modifiedDatetimeEnd deleteFilesAfterCompletion",
        Look(only="files"),
    ),
    **_all("storeSettings.fileFilter skipHeaderLineCount blobColumnSeparators nullValues", OLDER),
    **_all("blobWriterDateTimeFormat polyBaseSettings partitionSettings", OLDER),
    **_all("redirectIncompatibleRowSettings logStorageSettings.logLevel", OLDER),
    **_all("source.recursive source.treatEmptyAsNull", Look(only="legacy files")),
    **_all("sink.copyBehavior blobWriterAddHeader sink.metadata", Look(only="legacy")),
    "storeSettings.copyBehavior": Look(is_main=True),
    **_all("maxConcurrentConnections storeSettings.metadata blockSizeInMB", Look(is_rare=True)),
    "formatSettings.skipLineCount": Look(only="DelimitedText"),
    **_all("detectDataType namespaces", Look(only="Xml")),
    "namespacePrefixes": Look(control="pairs", only="Xml"),
    "compressionProperties": Look(control="flat"),
    "formatSettings.filePattern": Look(only="Json", is_main=True),
    **_all("recordName recordNamespace", Look(only="Avro")),
    **_all("quoteAllText fileExtension", Look(only="DelimitedText", is_main=True)),
    "sqlReaderQuery": Look("Query", "code", f"table {_QUERIED}", is_main=True),
    **_all("queryTimeout isolationLevel partitionOption", Look(only="table")),
    "sqlReaderStoredProcedureName": Look("Stored procedure", only=_SQL_SERVER),
    "storedProcedureParameters": Look("", "typed pairs", _SQL_SERVER),
    "preCopyScript": Look("Pre-copy script", "code", "table+v2", is_main=True),
    "sqlWriterCleanupScript": Look("Cleanup script", "code", "table+v1", is_main=True),
    "sliceIdentifierColumnName": Look("Slice identifier column", only="table+v1", is_main=True),
    "writeBehavior": Look(
        only=" ".join(f"{each}+v2" for each in (*_SQL_SERVER.split(), "CosmosDb", "MongoDbV2")),
        is_main=True,
    ),
    "writeMethod": Look(only="PostgreSqlV2+v2", is_main=True),
    "tableOption": Look(
        only=" ".join(f"{each}+v2" for each in (*_SQL_SERVER.split(), "PostgreSqlV2")), is_main=True
    ),
    **_all("exportSettings importSettings", OLDER),
    "upsertSettings": Look(control="flat", only="table+v2"),
    "keys": Look("Key columns", only="Upsert", is_main=True),
    "sqlWriterStoredProcedureName": Look("Stored procedure", only=_SQL_SERVER),
    "sqlWriterTableType": Look("Table type", only=_SQL_SERVER),
    "storedProcedureTableTypeParameterName": Look("Table type parameter", only=_SQL_SERVER),
    "writeBatchSize": Look(control="number", only="rest records AzureTable"),
    "azureTableSourceQuery": Look("Filter", "code", "AzureTable", is_main=True),
    "azureTableSourceIgnoreTableNotFound": Look("Read a missing table as empty", only="AzureTable"),
    "azureTablePartitionKeyName": Look("Partition key column", only="AzureTable", is_main=True),
    "azureTableDefaultPartitionKeyValue": Look("Default partition key", only="AzureTable"),
    "azureTableRowKeyName": Look("Row key column", only="AzureTable", is_main=True),
    "azureTableInsertType": Look("Insert type", only="AzureTable", is_main=True),
    "source.filter": Look(control="code", only="MongoDbV2Collection", is_main=True),
    "cursorMethods": Look(only="MongoDbV2Collection"),
    "nestingSeparator": Look(only="CosmosDb"),
    "source.pageSize": Look(only="CosmosDb MongoDbV2 Cassandra"),
    "consistencyLevel": Look(only="Cassandra"),
    "includeDeletedObjects": Look(only="SalesforceV2"),
    **_all("SOQLQuery readBehavior", OLDER),
    "enableSkipIncompatibleRow": Look("Skip rows that do not fit", is_main=True),
    "validateDataConsistency": Look(is_main=True),
    "skipErrorFile": Look("Skip files"),
    "logStorageSettings": Look("Log", only="Delete"),
    # Activities
    "dataset": Look(control="dataset", is_main=True),
    "linkedServiceName": Look("Linked service", "linkedService", is_main=True),
    **_all(
        "resourceLinkedService scriptLinkedService sparkJobLinkedService",
        Look("Files from", "linkedService"),
    ),
    **_all("datasets linkedServices libraries cacheSinks", Look(control="json")),
    "pipeline": Look("Invoked pipeline", "pipeline"),
    "variableName": Look("Variable", "variable"),
    "setSystemVariable": Look("Set the return value"),
    "isSequential": Look("Sequential", is_main=True),
    "waitTimeInSeconds": Look("Wait time in seconds"),
    **_all("headers extendedProperties", Look(control="pairs", is_main=True)),
    **_all("body scripts.text command", Look(control="code", is_main=True)),
    "authentication": Look(is_main=True),
    "typeProperties.recursive": OLDER,
    # Triggers and schedules
    **_all("recurrence schedule", Look(control="flat")),
    "timeZone": Look(control="zone", is_main=True),
    **_all("recurrence.startTime recurrence.endTime typeProperties.endTime", Look(is_main=True)),
    **_all("hours minutes", Look(control="numbers", is_main=True)),
    "weekDays": Look("Days", only="Week", is_main=True),
    "monthDays": Look("Days", "numbers", "Month", is_main=True),
    "monthlyOccurrences": Look("Weekdays", only="Month", is_main=True),
    "dependsOn": Look("Dependencies", is_main=True),
    "referenceTrigger": Look("Trigger", "trigger"),
    **_all("blobPathEndsWith subjectBeginsWith subjectEndsWith", Look(is_main=True)),
}

_WORDS = {"url": "URL", "id": "ID", "sql": "SQL", "ssl": "SSL", "mb": "MB", "json": "JSON"}


def look_of(name: str, holder: JsonPath) -> Look:
    parent = next((step for step in reversed(holder) if isinstance(step, str)), "")
    return LOOKS.get(f"{parent}.{name}") or LOOKS.get(name) or Look()


def label_for(name: str) -> str:
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|\d+", name) or [name]
    text = " ".join(_WORDS.get(word.lower(), word.lower()) for word in words)
    return text[:1].upper() + text[1:]
