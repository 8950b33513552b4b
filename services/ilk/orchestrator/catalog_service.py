"""CatalogService: describes the corpora that a process can open."""

import logging

from ilk.errors import IlkError
from ilk.storage.catalog import Catalog
from ilk.v1.catalog_pb2 import DescribeCorporaRequest, DescribeCorporaResponse
from ilk.v1.common_pb2 import Source

logger = logging.getLogger(__name__)


class CatalogService:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def DescribeCorpora(self, request: DescribeCorporaRequest) -> DescribeCorporaResponse:
        response = DescribeCorporaResponse()
        for name in self._catalog.indexes:
            try:
                version = self._catalog.open_version(name)
            except IlkError as error:
                logger.warning("%s is not served: %s", name, error)
                continue
            response.corpora.add(
                source=Source(corpus=name, version=version.name),
                language=version.metadata["language"],
                documents=version.metadata["documents"],
                sentences=version.metadata["sentences"],
                terms=version.metadata["terms"],
            )
        return response
