//! Providers come from a registry on loopback, which OpenTofu accepts too.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned, crypto};

use super::{binary_of, declaring};
use crate::support::{Project, Running, required_path};

const ARCHIVE: &str = "terraform-provider-time_0.14.0_linux.zip";
const BORN: &str = "resources: {born: {type: 'time:Static'}}\n";

struct Registry {
    host: String,
    /// Its certificate, its signing key, and OpenTofu's files.
    home: Project,
    pages: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Registry {
    fn start() -> Self {
        let (listener, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), Project::empty());
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        home.write("certificate.pem", own.cert.pem());
        let config =
            ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
        let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key).unwrap());
        let registry = Self {
            host: format!("localhost:{}", listener.local_addr().unwrap().port()),
            home,
            pages: Arc::default(),
        };
        let pages = registry.pages.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut stream = BufReader::new(StreamOwned::new(
                    ServerConnection::new(config.clone()).unwrap(),
                    stream,
                ));
                let head: Vec<_> = (&mut stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|it| !it.is_empty())
                    .collect();
                let page = head
                    .first()
                    .and_then(|it| pages.lock().unwrap().get(it.split(' ').nth(1)?).cloned());
                let (status, body) = page.map_or((404, Vec::new()), |it| (200, it));
                let head = format!(
                    "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                drop(
                    stream
                        .get_mut()
                        .write_all(&[head.into_bytes(), body].concat())
                        .and_then(|()| stream.get_mut().flush()),
                );
            }
        });
        registry.gpg(&[
            "--passphrase",
            "",
            "--quick-generate-key",
            "registry@example.com",
            "rsa2048",
        ]);
        registry.publish("");
        registry
    }

    fn gpg(&self, arguments: &[&str]) -> Vec<u8> {
        let mut gpg = Command::new("gpg");
        let output = gpg
            .args(["--batch", "--homedir", "."])
            .args(arguments)
            .current_dir(self.home.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Another `notice` makes another build of the same version.
    fn publish(&self, notice: &str) {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        for (name, content) in [
            ("terraform-provider-time_v0.14.0", fs_err::read(binary_of("time")).unwrap()),
            ("NOTICE", notice.into()),
        ] {
            archive.start_file(name, stored.unix_permissions(0o755)).unwrap();
            archive.write_all(&content).unwrap();
        }
        let archive = archive.finish().unwrap().into_inner();
        let hash = hex::encode(Sha256::digest(&archive));
        let sums = format!("{hash}  {ARCHIVE}\n");
        self.home.write("sums", &sums);
        let key = String::from_utf8(self.gpg(&["--armor", "--export"])).unwrap();
        let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let download = json!({
            "protocols": ["5.0"], "os": "linux", "arch": processor, "filename": ARCHIVE, "shasum": hash,
            "download_url": "/files/archive", "shasums_url": "/files/sums", "shasums_signature_url": "/files/signature",
            "signing_keys": {"gpg_public_keys": [{"ascii_armor": key}]},
        });
        let version = |it| json!({"version": it, "protocols": ["5.0"], "platforms": [{"os": "linux", "arch": processor}]});
        let text = |json: Value| json.to_string().into_bytes();
        *self.pages.lock().unwrap() = HashMap::from([
            ("/.well-known/terraform.json".into(), text(json!({"providers.v1": "/v1/"}))),
            (
                "/v1/hashicorp/time/versions".into(),
                text(json!({"versions": [version("0.9.0"), version("0.14.0")]})),
            ),
            (format!("/v1/hashicorp/time/0.14.0/download/linux/{processor}"), text(download)),
            ("/files/signature".into(), self.gpg(&["--detach-sign", "--output", "-", "sums"])),
            ("/files/sums".into(), sums.into_bytes()),
            ("/files/archive".into(), archive),
        ]);
    }

    /// A project with an empty cache.
    fn project(&self) -> Project {
        let mut project =
            Project::new(&(declaring("time", &format!("'{}/hashicorp/time'", self.host)) + BORN));
        project.set_variable("SSL_CERT_FILE", self.home.path("certificate.pem").to_str().unwrap());
        project
    }

    /// The lock file that OpenTofu writes.
    fn install_with_opentofu(&self) -> String {
        let required = json!({"terraform": {"required_providers": {"time": {"source": format!("{}/hashicorp/time", self.host)}}}});
        self.home.write("main.tf.json", required.to_string());
        let mut tofu = Command::new(required_path("CAIRN_PEERS").join("bin/tofu"));
        tofu.arg("init")
            .current_dir(self.home.path(""))
            .env_clear()
            .env("HOME", self.home.path(""));
        Running::start(tofu.env("SSL_CERT_FILE", self.home.path("certificate.pem")))
            .wait()
            .success();
        self.home.read(".terraform.lock.hcl")
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        drop(
            Command::new("gpgconf")
                .args(["--homedir", ".", "--kill", "all"])
                .current_dir(self.home.path(""))
                .status(),
        );
    }
}

#[test]
fn a_download_is_pinned_as_opentofu_pins_it_and_any_other_build_is_refused() {
    let registry = Registry::start();
    let project = registry.project();
    project
        .run(&["apply", "--yes"])
        .success()
        .says("downloading the provider")
        .says("cairn.lock now pins");
    let (lock, theirs) = (project.read("cairn.lock"), registry.install_with_opentofu());
    let hashes: Vec<_> =
        lock.split('"').filter(|it| it.starts_with("h1:") || it.starts_with("zh:")).collect();
    assert!(hashes.len() == 2 && hashes.iter().all(|it| theirs.contains(it)), "{lock}\n{theirs}");

    registry.publish("rebuilt");
    project.run(&["plan", "--detailed-exitcode"]).success().never_says("download");
    let colleague = registry.project();
    colleague.write("cairn.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    colleague.run(&["plan"]).failure().says("is not the provider").never_says("downloading");

    let notice = project.files().into_keys().find(|it| it.ends_with("NOTICE")).unwrap();
    project.write(notice, "changed in the cache");
    project.run(&["plan"]).failure().says("is not the provider");
    assert_eq!(project.read("cairn.lock"), lock);

    registry.pages.lock().unwrap().insert("/files/archive".into(), b"changed on the way".into());
    registry.project().run(&["plan"]).failure().says("does not have the checksum");

    registry.pages.lock().unwrap().clear();
    let run = registry.project().run(&["plan"]).failure();
    run.says("CAIRN_PLUGIN_DIR=FOLDER")
        .says(&format!("FOLDER/{}/hashicorp/time/VERSION/linux_", registry.host));
}
