"""The live suite: whole lifecycles against a subscription, with the traffic recorded."""
