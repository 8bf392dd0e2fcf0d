//! From what the user typed to a remote that answers.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::depot::Depot;
use super::objects::Objects;
use crate::store::{IfPresent, Item, Store, check_format, format_file};

pub struct Remote {
    /// For messages.
    pub name: String,
    place: Place,
}

enum Place {
    Folder(PathBuf),
    Bucket(Url),
    Web(Url),
}

impl Remote {
    pub fn parse(address: &str) -> Result<Self> {
        let name = without_secrets(address);
        if !address.contains("://") {
            return Ok(Self { name, place: Place::Folder(address.into()) });
        }
        let url = Url::parse(address).with_context(|| format!("the remote {name} is not a URL"))?;
        let place = match url.scheme() {
            "file" => Place::Folder(url.to_file_path().ok().context("expected file:///PATH")?),
            "http" | "https" => Place::Web(url),
            "s3" if url.username().is_empty() && url.password().is_none() => Place::Bucket(url),
            "s3" => {
                bail!("give the keys to {name} in AWS_ACCESS_KEY_ID or a profile, not in the URL")
            }
            _ => bail!("the remote {name} is none of a folder, s3://BUCKET/PREFIX and https://…"),
        };
        Ok(Self { name, place })
    }

    pub fn open(&self) -> Result<Box<dyn Depot>> {
        let (depot, found) = self.reach()?;
        ensure!(found, "there is no store at {}; `renorm push` makes one", self.name);
        Ok(depot)
    }

    pub fn open_or_create(&self) -> Result<Box<dyn Depot>> {
        match &self.place {
            Place::Folder(root) => Ok(Box::new(Store::open_or_create(root.clone())?)),
            Place::Web(_) => {
                bail!("{} is read-only; push to the folder or bucket behind it", self.name)
            }
            Place::Bucket(_) => {
                let (depot, found) = self.reach()?;
                if !found {
                    depot.put(&Item::Format, format_file().into(), IfPresent::Keep)?;
                }
                Ok(depot)
            }
        }
    }

    /// Also says whether there is a store.
    fn reach(&self) -> Result<(Box<dyn Depot>, bool)> {
        let reach = || {
            let depot: Box<dyn Depot> = match &self.place {
                Place::Folder(root) => Box::new(Store::open(root.clone())?),
                Place::Bucket(url) => Box::new(Objects::bucket(url)?),
                Place::Web(url) => Box::new(Objects::web(url)?),
            };
            let format = depot.get(&Item::Format)?;
            format.iter().try_for_each(|bytes| check_format(bytes, &self.name))?;
            anyhow::Ok((depot, format.is_some()))
        };
        reach().with_context(|| format!("cannot use the remote {}", self.name))
    }
}

/// A URL less its user, password and query; anything else as it is.
pub fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    // By hand, since an address that does not parse must not be shown whole either.
    let rest = rest.rsplit_once('@').map_or(rest, |(_, after)| after);
    format!("{scheme}://{}", rest.split('?').next().unwrap_or_default())
}
