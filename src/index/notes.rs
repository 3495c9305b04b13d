//! Notes: named texts that an index keeps for the layers above it, and commits with its shapes.
#![cfg_attr(not(feature = "formats"), allow(dead_code, reason = "only the readers of files keep notes"))]

use super::{Snapshot, Writer};

impl Snapshot {
    /// The note with this name. Shards have it only if all that have held a shape have the same text.
    pub(crate) fn note(&self, name: &str) -> Option<&str> {
        self.state.manifest.notes.get(name).map(String::as_str)
    }
}

impl Writer {
    pub(crate) fn set_note(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.manifest.notes.insert(name.into(), text.into());
    }
}

#[cfg(test)]
mod tests {
    use crate::{Index, Options, Shape, Snapshot, Writer};

    #[test]
    fn notes_change_with_a_commit_and_not_without() {
        let folder = tempfile::tempdir().unwrap();
        let index = Index::create(folder.path(), &Options::new()).unwrap();
        let mut writer = index.writer().unwrap();
        writer.set_note("units", "mm");
        writer.set_note("crs", "EPSG:4326");
        assert_eq!(index.snapshot().unwrap().note("units"), None);
        writer.commit().unwrap();

        index.writer().unwrap().set_note("units", "px");
        let mut writer = index.writer().unwrap();
        writer.set_note("crs", "EPSG:3857");
        writer.commit().unwrap();
        let snapshot = index.snapshot().unwrap();
        assert_eq!((snapshot.note("units"), snapshot.note("crs")), (Some("mm"), Some("EPSG:3857")));
    }

    #[test]
    fn shards_have_the_notes_that_they_agree_on() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "b"] {
            let mut writer = Writer::create(folder.path().join(name), &Options::new()).unwrap();
            writer.add(&Shape::series(name, 0..8)).unwrap();
            writer.set_note("units", "mm");
            writer.set_note("name", name);
            writer.commit().unwrap();
        }
        let shards = Snapshot::open(folder.path()).unwrap();
        assert_eq!((shards.note("units"), shards.note("name")), (Some("mm"), None));
    }
}
