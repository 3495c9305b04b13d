//! Repairs the checksums of altered files, from format-spec.md alone, so that damage reaches the code behind
//! them. The fuzzers use this too.

const PAGE: usize = 4096;

pub fn manifest(bytes: &mut [u8]) {
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
}

/// Repairs a segment, and the manifest that names it.
pub fn segment(bytes: &mut [u8], named_by: &mut [u8]) {
    let pages = bytes.len() / PAGE;
    let (data, table) = bytes.split_at_mut((pages - pages.div_ceil(1024)) * PAGE);
    let sums = |data: &[u8]| {
        data.chunks(PAGE).flat_map(|page| crc32fast::hash(page).to_le_bytes()).collect::<Vec<_>>()
    };
    let digest = crc32fast::hash(&sums(&data[PAGE..]));
    data[12..16].copy_from_slice(&digest.to_le_bytes());

    let (sums, before) = (sums(data), table[..4].to_vec());
    for (page, sums) in table.chunks_mut(PAGE).zip(sums.chunks(PAGE - 4)) {
        page[..sums.len()].copy_from_slice(sums);
        manifest(page);
    }
    if let Some(at) = named_by.windows(4).position(|window| window == before) {
        named_by[at..at + 4].copy_from_slice(&sums[..4]);
    }
    manifest(named_by);
}
