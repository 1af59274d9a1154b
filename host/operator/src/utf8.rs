//! Making the API server's responses valid UTF-8.
//!
//! It passes on the keys in `managedFields` byte for byte, and kube refuses a whole list or watch for one bad byte.

use axum::body::{Body, Bytes, HttpBody};
use axum::http::Response;
use futures::TryStreamExt;

/// Replaces each invalid sequence in the body with U+FFFD.
pub fn repair<B>(response: Response<B>) -> Response<Body>
where
    B: HttpBody<Data = Bytes> + Send + 'static,
    B::Error: Into<axum::BoxError>,
{
    response.map(|body| {
        let mut unfinished = Vec::new();
        let chunks = Body::new(body).into_data_stream();
        Body::from_stream(chunks.map_ok(move |chunk| repair_chunk(&mut unfinished, chunk)))
    })
}

/// A chunk can end in the middle of a character, whose first bytes then wait in `unfinished` for the next.
fn repair_chunk(unfinished: &mut Vec<u8>, chunk: Bytes) -> Bytes {
    if unfinished.is_empty() && str::from_utf8(&chunk).is_ok() {
        return chunk;
    }
    let bytes = [unfinished.as_slice(), &chunk].concat();
    unfinished.clear();
    let mut text = String::with_capacity(bytes.len());
    let mut pieces = bytes.utf8_chunks().peekable();
    while let Some(piece) = pieces.next() {
        text.push_str(piece.valid());
        if pieces.peek().is_some() {
            text.push(char::REPLACEMENT_CHARACTER);
        } else {
            unfinished.extend(piece.invalid());
        }
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_invalid_bytes_change_wherever_the_chunks_end() {
        let sent = ["é€😀".as_bytes(), b"\xff\xe2\x82", "\"é\n".as_bytes()].concat();
        for size in 1..=sent.len() {
            let mut unfinished = Vec::new();
            let mut received = Vec::new();
            for chunk in sent.chunks(size) {
                received.extend(repair_chunk(&mut unfinished, Bytes::copy_from_slice(chunk)));
            }
            assert_eq!(str::from_utf8(&received), Ok("é€😀\u{fffd}\u{fffd}\"é\n"), "in chunks of {size}");
        }
    }
}
