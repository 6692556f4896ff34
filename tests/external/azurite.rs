//! Azurite on loopback, and a client of the tests' own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_arm::{BlobAuth, BlobRequest, Connections, Method, Reply};
use cairn_engine::provider::Call;

use crate::support::{Project, required_path};

pub(crate) const ACCOUNT: &str = "acme";
pub(crate) const KEY: &str = "a2V5IG9mIGEgbG9jYWwgdGVzdCBhY2NvdW50";

/// A Blob service with the container `state`. Dropping it stops it.
pub(crate) struct Azurite {
    child: Child,
    /// Such as `http://127.0.0.1:40000`.
    pub(crate) origin: String,
}

impl Azurite {
    pub(crate) fn start() -> Self {
        let azurite = Self::spawn(&[]);
        let container = BlobRequest::new(Method::PUT, "state").query("restype", "container");
        azurite.send(container).unwrap();
        azurite
    }

    /// Over HTTPS, where it takes tokens too. `folder` gets `ca.pem`, which vouches for it.
    pub(crate) fn start_with_tls(folder: &Path) -> Self {
        let mut authority = rcgen::CertificateParams::default();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        let signer = rcgen::KeyPair::generate().unwrap();
        let authority = rcgen::CertifiedIssuer::self_signed(authority, signer).unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let server = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let write = |name: &str, pem: String| {
            fs_err::write(folder.join(name), pem).unwrap();
            folder.join(name).display().to_string()
        };
        write("ca.pem", authority.pem());
        let certificate = write("cert.pem", server.signed_by(&key, &authority).unwrap().pem());
        let key = write("key.pem", key.serialize_pem());
        let azurite = Self::spawn(&["--oauth", "basic", "--cert", &certificate, "--key", &key]);

        // Only a new process can be told which authority to trust, and Azurite brings Node.
        let url = format!("{}/{ACCOUNT}/state?restype=container&{}", azurite.origin, sas("rwdlac"));
        let create =
            "fetch(process.argv[1], {method: 'PUT'}).then(r => process.exit(r.ok ? 0 : 1))";
        let mut node = Command::new("node");
        node.args(["-e", create, &url]).env("NODE_EXTRA_CA_CERTS", folder.join("ca.pem"));
        assert!(node.status().unwrap().success());
        azurite
    }

    fn spawn(options: &[&str]) -> Self {
        let mut child = Command::new(required_path("CAIRN_AZURITE"))
            .args(["--blobHost", "127.0.0.1", "--blobPort", "0", "--silent"])
            .args(["--inMemoryPersistence", "--disableTelemetry"])
            .args(options)
            .env("AZURITE_ACCOUNTS", format!("{ACCOUNT}:{KEY}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let origin = lines.find_map(|line| Some(line.split_once("listens on ")?.1.to_owned()));
        std::thread::spawn(move || lines.count());
        Self { child, origin: origin.unwrap_or_default() }
    }

    /// Points a project at the state `path`, with the account key.
    pub(crate) fn serve(&self, project: &mut Project, path: &str) {
        project.set_variable("CAIRN_STATE", &url(&self.origin, path));
        project.set_variable("ARM_ACCESS_KEY", KEY);
    }

    pub(crate) fn send(&self, request: BlobRequest) -> cairn_arm::Result<Reply> {
        let connections = Connections::from_variables::<&str, &str>([]);
        let (settings, endpoint) = (Default::default(), format!("{}/{ACCOUNT}", self.origin));
        let auth = BlobAuth::SharedKey(KEY.to_owned());
        let service = connections.blob_service(&settings, ACCOUNT, Some(&endpoint), auth)?;
        let call = Call { settings: &settings, timeout: Duration::from_secs(60), progress: &() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { connections.open(call)?.blob(&service, request).await })
    }

    pub(crate) fn read(&self, path: &str) -> String {
        let reply = self.send(BlobRequest::new(Method::GET, format!("state/{path}")));
        String::from_utf8(reply.unwrap().body).unwrap()
    }

    /// A way to it that loses the reply to each write the first time, after the write has landed.
    /// Gives its origin and the count of lost replies.
    pub(crate) fn behind_lossy_link(&self) -> (String, Arc<AtomicUsize>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (server, link) = (self.origin.replace("http://", ""), Arc::new(Link::default()));
        let lost = Arc::clone(&link.lost);
        std::thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let (server, link) = (TcpStream::connect(&server).unwrap(), Arc::clone(&link));
                std::thread::spawn(move || link.relay(client, server));
            }
        });
        (origin, lost)
    }
}

impl Azurite {
    /// A way to it that stops answering once `writes` writes have landed, and then says so. It counts
    /// from when the number is set. Gives its origin.
    pub(crate) fn behind_failing_link(
        &self,
        writes: Arc<std::sync::atomic::AtomicIsize>,
        failed: std::sync::mpsc::Sender<()>,
    ) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (origin, server) = (
            format!("http://{}", listener.local_addr().unwrap()),
            self.origin.replace("http://", ""),
        );
        std::thread::spawn(move || {
            for mut client in listener.incoming().map_while(Result::ok) {
                let Ok((line, reply)) = exchange(&client, TcpStream::connect(&server).unwrap())
                else {
                    continue;
                };
                if !is_read(&line) && writes.fetch_sub(1, Ordering::SeqCst) == 1 {
                    failed.send(()).unwrap();
                    // Its client is killed, which ends this read.
                    drop(client.read(&mut [0]));
                }
                drop(client.write_all(&reply));
            }
        });
        origin
    }
}

fn is_read(request_line: &str) -> bool {
    request_line.starts_with("GET") || request_line.starts_with("HEAD")
}

/// Carries one request, and asks the server to close the connection after it. Gives its first
/// line and the reply.
fn exchange(client: &TcpStream, mut server: TcpStream) -> std::io::Result<(String, Vec<u8>)> {
    let mut request = BufReader::new(client);
    let head: Vec<_> =
        (&mut request).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |it| it.parse().unwrap());
    let mut body = vec![0; length];
    request.read_exact(&mut body)?;
    write!(server, "{}\r\nconnection: close\r\n\r\n", head.join("\r\n"))?;
    server.write_all(&body)?;
    let mut reply = Vec::new();
    server.read_to_end(&mut reply)?;
    Ok((head.first().cloned().unwrap_or_default(), reply))
}

impl Drop for Azurite {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Default)]
struct Link {
    /// The first lines of the requests that are due to be repeated.
    unanswered: std::sync::Mutex<std::collections::HashSet<String>>,
    lost: Arc<AtomicUsize>,
}

impl Link {
    fn relay(&self, mut client: TcpStream, server: TcpStream) -> std::io::Result<()> {
        let (line, reply) = exchange(&client, server)?;
        let mut unanswered = self.unanswered.lock().unwrap();
        if is_read(&line) || unanswered.remove(&line) {
            client.write_all(&reply)?;
        } else {
            unanswered.insert(line);
            self.lost.fetch_add(1, Ordering::Relaxed);
        }
        client.shutdown(Shutdown::Both)
    }
}

pub(crate) fn url(origin: &str, path: &str) -> String {
    format!("azblob://state/{path}?storage_account={ACCOUNT}&endpoint={origin}/{ACCOUNT}")
}

/// An account signature with these permissions.
pub(crate) fn sas(permissions: &str) -> String {
    let (version, expiry) = ("2020-12-06", "2099-01-01T00:00:00Z");
    let signed = format!("{ACCOUNT}\n{permissions}\nb\nsco\n\n{expiry}\n\n\n{version}\n\n");
    let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(KEY).unwrap());
    let signature = BASE64_STANDARD.encode(hmac::sign(&key, signed.as_bytes()));
    let signature = signature.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
    format!("sv={version}&ss=b&srt=sco&sp={permissions}&se={expiry}&sig={signature}")
}
