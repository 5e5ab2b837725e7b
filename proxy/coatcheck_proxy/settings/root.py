"""The whole configuration, and the rules that span its sections."""

from collections.abc import Collection
from typing import Self

from pydantic import model_validator

from coatcheck_proxy.secrecy import CREDENTIAL_HEADERS, may_be_credential
from coatcheck_proxy.settings.analysis import AnalysisSettings
from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.callers import CallersSettings
from coatcheck_proxy.settings.documents import DocumentSettings
from coatcheck_proxy.settings.inspection import InspectionSettings
from coatcheck_proxy.settings.privacy import OutputSettings, PrivacySettings
from coatcheck_proxy.settings.profiles import DEFAULT, SECTIONS, ProfileSettings, inherited
from coatcheck_proxy.settings.server import (
    LimitSettings,
    NamedUpstreamSettings,
    ServerSettings,
    TracingSettings,
    UpstreamSettings,
    is_loopback,
)
from coatcheck_proxy.settings.tools import ToolsSettings
from coatcheck_proxy.settings.values import Label
from coatcheck_proxy.settings.vault import VaultSettings


class Settings(Section):
    server: ServerSettings = ServerSettings()
    """Where the proxy listens."""
    upstream: UpstreamSettings = UpstreamSettings()
    """The provider that requests go to, unless one of `upstreams` fits."""
    upstreams: dict[Label, NamedUpstreamSettings] = {}
    """More providers, by a name of your choice. A request goes to the first whose `models` fit."""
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
    profiles: dict[Label, ProfileSettings] = {}
    """By a name of your choice. A caller gets the first whose roles fit, and inherits what it leaves out."""
    vault: VaultSettings = VaultSettings()
    """Where the few things that outlive a request are kept."""
    limits: LimitSettings = LimitSettings()
    """Sizes and times past which a request is refused."""
    tracing: TracingSettings | None = None
    """Where OpenTelemetry traces go. Absent: none are made."""

    @property
    def all_upstreams(self) -> dict[str, UpstreamSettings]:
        """By name. Beside `upstreams`, the default exists only if it is configured."""
        has_default = self.upstream.model_fields_set or not self.upstreams
        return {**self.upstreams, **({DEFAULT: self.upstream} if has_default else {})}

    def profile_for(self, roles: Collection[str]) -> str:
        for name, profile in self.profiles.items():
            if any(role in roles for role in profile.roles):
                return name
        return DEFAULT

    def as_profile(self, name: str) -> Self:
        """The settings that hold for a profile's callers."""
        if name == DEFAULT:
            return self
        own = self.profiles[name]
        merged = {key: inherited(getattr(self, key), getattr(own, key)) for key in SECTIONS}
        return self.model_copy(update=merged)

    @property
    def uses_privacy(self) -> bool:
        return any(self.as_profile(name).privacy.enabled for name in (DEFAULT, *self.profiles))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if DEFAULT in (*self.upstreams, *self.profiles):
            raise ValueError(f"`{DEFAULT}` is the top level's name; give this profile or upstream another")
        for name, upstream in self.all_upstreams.items():
            self._check_upstream(section_of(name), upstream)
        if self.server.workers > 1 and not (self.privacy.key and self.vault.url):
            raise ValueError("several workers must share state; set `privacy.key` and `vault.url`")
        if self.vault.url and not self.privacy.key:
            raise ValueError("a shared vault needs a lasting key; set `privacy.key` (32 characters or more)")
        if self.privacy.previous_keys and not self.privacy.key:
            raise ValueError("`privacy.previous_keys` needs the key that follows them; set `privacy.key`")
        self._check_policy()
        for name, profile in self.profiles.items():
            try:
                self.as_profile(name)._check_profile(profile)
            except ValueError as error:
                raise ValueError(f"profiles.{name}: {error}") from None
        return self

    def _check_upstream(self, section: str, upstream: UpstreamSettings) -> None:
        holds_key = upstream.api_key or any(map(may_be_credential, upstream.headers))
        if holds_key and self.callers is None and not is_loopback(self.server.host):
            raise ValueError(
                "an upstream key on a `server.host` beyond loopback is an open relay; "
                "set `callers`, or remove the key so that clients send their own"
            )
        forwards_key = any(name.lower() in CREDENTIAL_HEADERS for name in upstream.forward_headers)
        if forwards_key and (self.callers or self.upstreams):
            raise ValueError(
                f"`{section}.forward_headers` would pass on callers' credentials; remove that header"
            )

    def _check_profile(self, profile: ProfileSettings) -> None:
        if self.callers is None:
            raise ValueError("a profile needs callers that have roles; set `callers`")
        if unknown := [name for name in profile.upstreams or () if name not in self.all_upstreams]:
            raise ValueError(
                f"there is no upstream `{unknown[0]}`; choose from {', '.join(self.all_upstreams)}"
            )
        self._check_policy()

    def _check_policy(self) -> None:
        if not self.privacy.enabled and self.privacy.mode == "monitor":
            raise ValueError("`privacy.mode: monitor` needs detection; set `privacy.enabled: true`")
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


def section_of(upstream: str) -> str:
    return "upstream" if upstream == DEFAULT else f"upstreams.{upstream}"
