"""The whole configuration, and the rules that span its sections."""

from typing import Self

from pydantic import model_validator

from coatcheck_proxy.secrecy import CREDENTIAL_HEADERS, may_be_credential
from coatcheck_proxy.settings.analysis import AnalysisSettings
from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.callers import CallersSettings
from coatcheck_proxy.settings.documents import DocumentSettings
from coatcheck_proxy.settings.inspection import InspectionSettings
from coatcheck_proxy.settings.privacy import OutputSettings, PrivacySettings
from coatcheck_proxy.settings.server import LimitSettings, ServerSettings, UpstreamSettings, is_loopback
from coatcheck_proxy.settings.tools import ToolsSettings
from coatcheck_proxy.settings.vault import VaultSettings


class Settings(Section):
    server: ServerSettings = ServerSettings()
    """Where the proxy listens."""
    upstream: UpstreamSettings = UpstreamSettings()
    """The provider that requests go to."""
    callers: CallersSettings | None = None
    """Who may call. Absent: the client's credential is passed on, and identifies it."""
    privacy: PrivacySettings = PrivacySettings()
    """What is protected on the way to the model."""
    documents: DocumentSettings = DocumentSettings()
    """Limits on the files whose text is sent in their place."""
    analysis: AnalysisSettings = AnalysisSettings()
    """Which analyzers run, and how their answers and failures are combined."""
    tools: ToolsSettings = ToolsSettings()
    """Who may use which tool, and which originals it gets."""
    inspection: InspectionSettings = InspectionSettings()
    """What judges the content that goes to the model and comes back."""
    output: OutputSettings = OutputSettings()
    """What happens to personal data in a reply."""
    vault: VaultSettings = VaultSettings()
    """Where the few things that outlive a request are kept."""
    limits: LimitSettings = LimitSettings()
    """Sizes and times past which a request is refused."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        holds_key = self.upstream.api_key or any(map(may_be_credential, self.upstream.headers))
        if holds_key and self.callers is None and not is_loopback(self.server.host):
            raise ValueError(
                "an upstream key on a `server.host` beyond loopback is an open relay; "
                "set `callers`, or remove the key so that clients send their own"
            )
        if self.callers and any(name.lower() in CREDENTIAL_HEADERS for name in self.upstream.forward_headers):
            raise ValueError(
                "`upstream.forward_headers` would pass on callers' credentials; remove that header"
            )
        if self.server.workers > 1 and not (self.privacy.key and self.vault.url):
            raise ValueError("several workers must share state; set `privacy.key` and `vault.url`")
        if self.vault.url and not self.privacy.key:
            raise ValueError("a shared vault needs a lasting key; set `privacy.key` (32 characters or more)")
        if not self.privacy.enabled and self.output.action != "allow":
            raise ValueError(
                "`output.action` needs detection; set `privacy.enabled: true` or `action: allow`"
            )
        for name, policy in self.tools.policies.items():
            if policy.roles and self.callers is None:
                raise ValueError(
                    f"`tools.policies.{name}.roles` needs callers that have roles; set `callers`"
                )
        for index, rule in enumerate(self.privacy.rules):
            if rule.score < self.analysis.minimum_score:
                raise ValueError(
                    f"`privacy.rules[{index}]` scores below `analysis.minimum_score`, so it would "
                    "protect nothing; raise its `score`"
                )
        return self
