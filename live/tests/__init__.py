"""Tests on the sandbox. `CAIRN_BINARY` names the cairn to run."""
