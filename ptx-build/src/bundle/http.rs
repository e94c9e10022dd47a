//! Fetches a file over HTTP, with the user's settings for the network.

use ptx_toolkit::Env;
use std::{
    io::{self, ErrorKind, Read},
    sync::Arc,
    time::Duration,
};
use ureq::{
    Agent, Proxy,
    tls::{Certificate, TlsConfig},
};

// These are Cargo's defaults.
const RETRIES: u64 = 3;
const TIMEOUT_SECONDS: u64 = 30;
/// Each later pause is twice as long, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Gives `save` the body of a file of `size` bytes, and does so again after a passing fault.
pub(super) fn get(
    url: &str,
    size: u64,
    save: impl Fn(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let timeout = number("CARGO_HTTP_TIMEOUT", TIMEOUT_SECONDS)?;
    let agent = agent(Duration::from_secs(timeout)).map_err(ureq::Error::into_io)?;
    let attempt = || {
        let mut body = agent.get(url).call()?.into_body();
        if let Some(length) = body.content_length().filter(|&length| length != size) {
            let kind = body.mime_type().unwrap_or("data");
            let message =
                format!("the server has {length} bytes of {kind}, not the recorded {size}");
            return Err(io::Error::other(message).into());
        }
        save(&mut body.as_reader()).map_err(ureq::Error::from)
    };
    let mut retries = number("CARGO_NET_RETRY", RETRIES)?;
    let mut pause = FIRST_PAUSE;
    loop {
        match attempt() {
            Err(error) if retries > 0 && may_pass(&error) => std::thread::sleep(pause),
            // Another try would keep the user waiting as long again.
            Err(ureq::Error::Timeout(_)) => {
                return Err(io::Error::other(format!("nothing arrived for {timeout} s")));
            }
            outcome => return outcome.map_err(ureq::Error::into_io),
        }
        retries -= 1;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

fn may_pass(error: &ureq::Error) -> bool {
    use ErrorKind::{ConnectionAborted, ConnectionRefused, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::StatusCode(status) => matches!(status, 408 | 429 | 500..),
        ureq::Error::Io(error) => matches!(
            error.kind(),
            ConnectionAborted | ConnectionRefused | ConnectionReset | UnexpectedEof
        ),
        _ => false,
    }
}

fn agent(timeout: Duration) -> Result<Agent, ureq::Error> {
    let roots = match Env::unwatched("CARGO_HTTP_CAINFO") {
        Some(file) => {
            let loaded = rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None);
            if let Some(error) = loaded.errors.first() {
                return Err(io::Error::other(format!("in CARGO_HTTP_CAINFO, {error}")).into());
            }
            loaded
        }
        None => rustls_native_certs::load_native_certs(),
    };
    let roots = roots
        .certs
        .iter()
        .map(|der| Certificate::from_der(der).to_owned());
    // It lacks post-quantum ciphers. What keeps an archive safe is its hash.
    #[allow(deprecated)]
    let cryptography = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(cryptography))
        .root_certs(roots.into());
    let proxy = match Env::default().text("CARGO_HTTP_PROXY") {
        Some(address) => Some(Proxy::new(&address)?),
        None => Proxy::try_from_env(),
    };
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_recv_response(Some(timeout))
        .timeout_per_read(Some(timeout));
    Ok(config.build().new_agent())
}

fn number(variable: &'static str, default: u64) -> io::Result<u64> {
    let Some(text) = Env::default().text(variable) else {
        return Ok(default);
    };
    let wrong = |_| io::Error::other(format!("{variable} is `{text}`; set it to a number"));
    text.parse::<u32>().map(u64::from).map_err(wrong)
}
