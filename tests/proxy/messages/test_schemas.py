"""A strict schema, as Anthropic's SDK sends it."""

import json

import jsonschema
from anthropic import Anthropic

from coatcheck import NOTE
from coatcheck.testing import fill
from tests.support.customers import EXPECTED, RECORD, WRITTEN, Customer


def test_parse_and_stream_return_the_true_values(start, model, probe):
    def obedient(request):
        text = fill(json.dumps(WRITTEN), request)
        schema = request["output_config"]["format"]["schema"]
        jsonschema.validate(json.loads(text), schema, format_checker=jsonschema.FormatChecker())
        return text

    model.then(obedient, obedient)
    messages = [{"role": "user", "content": RECORD}]
    request = {"model": "m", "max_tokens": 99, "messages": messages, "output_format": Customer}
    with Anthropic(base_url=start().proxy.address, api_key="k", max_retries=0) as client:
        assert client.messages.parse(**request).parsed_output == EXPECTED
        with client.messages.stream(**request) as events:
            assert events.get_final_message().parsed_output == EXPECTED
    assert probe.model_requests[0]["system"] == NOTE
