//! The settings of an S3 client, from the usual variables and profile files.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use ini::{Ini, ParseOption, Properties};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

const SECRETS: [(&str, Key); 3] = [
    ("aws_access_key_id", Key::AccessKeyId),
    ("aws_secret_access_key", Key::SecretAccessKey),
    ("aws_session_token", Key::Token),
];
const PLACE: [(&str, Key); 2] = [("region", Key::Region), ("endpoint_url", Key::Endpoint)];

/// Also returns the secrets, to be kept out of messages.
pub fn builder() -> Result<(AmazonS3Builder, Vec<String>)> {
    let (mut builder, profile) = (AmazonS3Builder::from_env(), profile()?);
    let has = |builder: &AmazonS3Builder, key| builder.get_config_value(&key).is_some();
    // Keys come whole from one place: the variables, or else the profile.
    let keys = if has(&builder, Key::AccessKeyId) { &[][..] } else { &SECRETS };
    for &(name, key) in keys.iter().chain(&PLACE) {
        if let Some(value) = profile.get(name).filter(|_| !has(&builder, key)) {
            builder = builder.with_config(key, value);
        }
    }

    // With nothing else to go by, the client would ask the cloud's metadata address.
    let sources: [&[Key]; 4] = [
        &[Key::AccessKeyId],
        &[Key::WebIdentityTokenFile, Key::RoleArn],
        &[Key::ContainerCredentialsRelativeUri],
        &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
    ];
    let configured = sources.iter().any(|keys| keys.iter().all(|&key| has(&builder, key)));
    if !configured && profile.get("credential_source") != Some("Ec2InstanceMetadata") {
        let indirect = ["sso_session", "sso_start_url", "role_arn", "credential_process"];
        if let Some(name) = indirect.iter().find(|name| profile.contains_key(name)) {
            bail!(
                "the AWS profile has `{name}`, which renorm does not follow; first run \
                 `eval \"$(aws configure export-credentials --format env)\"`"
            );
        }
        builder = builder.with_skip_signature(true);
    }
    let secrets = SECRETS.iter().filter_map(|(_, key)| builder.get_config_value(key)).collect();
    Ok((builder, secrets))
}

/// The profile's entries in the config file, and over them those in the credentials file.
fn profile() -> Result<Properties> {
    let named = std::env::var("AWS_PROFILE").ok().filter(|name| !name.is_empty());
    let name = named.as_deref().unwrap_or("default");
    let (mut entries, mut found) = (Properties::new(), false);
    let files =
        [("AWS_CONFIG_FILE", ".aws/config"), ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")];
    for (variable, default) in files {
        let path = std::env::var_os(variable).map(PathBuf::from);
        let path = path.or_else(|| Some(std::env::home_dir()?.join(default)));
        let Some(path) = path.filter(|path| path.is_file()) else { continue };
        let plain = ParseOption { enabled_escape: false, ..Default::default() };
        let file = match Ini::load_from_file_opt(&path, plain) {
            Ok(file) => file,
            // The parser's own message may quote a secret.
            Err(ini::Error::Parse(error)) => {
                bail!("{}:{}: not an INI line", path.display(), error.line)
            }
            Err(error) => bail!("cannot read {}: {error}", path.display()),
        };
        for section in [name.to_owned(), format!("profile {name}")] {
            for (key, value) in file.section(Some(section)).into_iter().flatten() {
                entries.insert(key.to_lowercase(), value);
                found = true;
            }
        }
    }
    ensure!(found || named.is_none(), "AWS_PROFILE names `{name}`, which no AWS file has");
    Ok(entries)
}
