"""Keys and certificates that an organisation makes with its own tools."""

import subprocess


def openssl(folder, *args):
    return subprocess.run(
        ["openssl", *args], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def own_identity(folder, kind="P-256", *options):
    """Writes a self-signed pair, and returns the options of `cleave certificate` for it."""
    curve = kind.startswith(("P-", "secp"))
    key = ["ec", "-pkeyopt", f"ec_paramgen_curve:{kind}"] if curve else [kind]
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    openssl(folder, "req", "-x509", "-newkey", *key, "-nodes", "-subj", "/CN=own", *files, *options)
    return ["--key", folder / "key.pem", "--certificate", folder / "certificate.pem"]
