"""What Azure sends and the sandbox does not."""

import json
import unittest

from ..redaction import NOBODY, Redactor
from .sandbox import SUBSCRIPTION

OBJECT = "9d1f0c52-3b7e-4e0a-8c55-61aa20f4be17"


class RedactionTest(unittest.TestCase):
    def test_private_values_go_wherever_they_are(self) -> None:
        cases: dict[str, object] = {
            "hunter2": {"userAccounts": [{"password": "hunter2"}]},
            "nested": {"keys": [{"value": "nested"}]},
            "Robin": {"systemData": {"lastModifiedBy": "Robin"}},
            "robin": {"tags": {"contact": "live.com#robin@corp.example"}},
            "deployer": "The client 'deployer' does not have authorization",
            OBJECT[:8]: {"userAssignedIdentities": {f"/subscriptions/{OBJECT}/x": {}}},
            OBJECT.replace("-", ""): f"principal {OBJECT.replace('-', '')} was not found",
            "MIIH": "/operations/1?api-version=1&t=2&c=MIIH&s=MIIH-s&h=MIIH_h",
            "signed": "https://files.example/a?sv=1&sig=signed%3D",
            "eyJ": "refused eyJhbGci.eyJzdWIi.c2ln",
            "Zm9v": f"AccountKey={'Zm9v' * 21}Zg==;",
            "203.0.113.9": "The address 203.0.113.9.",
        }
        for private, value in cases.items():
            with self.subTest(private):
                self.assertIn(private, json.dumps(value))
                self.assertNotIn(private, json.dumps(Redactor(SUBSCRIPTION).value(value)))

    def test_what_replay_needs_stays(self) -> None:
        redactor = Redactor(SUBSCRIPTION)
        plain = {"status": "Succeeded", "url": "/a?api-version=2024-03-01", "password": "", "n": 1}
        self.assertEqual(redactor.value(plain), plain)
        self.assertEqual(redactor.text(SUBSCRIPTION.upper()), NOBODY)
        self.assertEqual(redactor.text(OBJECT.upper()), redactor.text(OBJECT).upper())
        self.assertEqual(redactor.text("/a?s=x%2Fy"), redactor.text("/a?s=x/y"))
        self.assertNotEqual(redactor.text("/a?s=x"), redactor.text("/a?s=y"))
