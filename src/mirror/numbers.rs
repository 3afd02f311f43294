//! The SQL function `_numbers(table)`: the rowids of all that match an FTS5 query's first phrase, as one blob.
//! Stepping through them as rows takes much longer. rusqlite has no way to add such a function.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use rusqlite::Connection;
use rusqlite::ffi::{self, Fts5Context, Fts5ExtensionApi, SQLITE_OK, sqlite3_context, sqlite3_value};

pub(super) fn add_function(connection: &Connection) -> rusqlite::Result<()> {
    let (mut fts5, mut select) = (null_mut::<ffi::fts5_api>(), null_mut());
    // SAFETY: this is how FTS5 hands out its interface. Each call takes a null statement, and then `fts5` stays null.
    let code = unsafe {
        ffi::sqlite3_prepare_v2(connection.handle(), c"SELECT fts5(?)".as_ptr(), -1, &mut select, null_mut());
        ffi::sqlite3_bind_pointer(select, 1, (&raw mut fts5).cast(), c"fts5_api_ptr".as_ptr(), None);
        ffi::sqlite3_step(select);
        let code = ffi::sqlite3_finalize(select);
        match fts5.as_ref().and_then(|fts5| fts5.xCreateFunction) {
            Some(create) => create(fts5, c"_numbers".as_ptr(), null_mut(), Some(numbers), None),
            None => code.max(ffi::SQLITE_ERROR),
        }
    };
    if code == SQLITE_OK { Ok(()) } else { Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)) }
}

unsafe extern "C" fn numbers(
    api: *const Fts5ExtensionApi,
    query: *mut Fts5Context,
    result: *mut sqlite3_context,
    _: c_int,
    _: *mut *mut sqlite3_value,
) {
    let mut found = Vec::<i64>::new();
    // SAFETY: FTS5 gives valid pointers, `found` outlives the query, and SQLite copies a transient blob.
    unsafe {
        let each_match = (*api).xQueryPhrase.expect("FTS5 has it");
        match each_match(query, 0, (&raw mut found).cast(), Some(note)) {
            SQLITE_OK => {
                let bytes = size_of_val(&*found) as u64;
                ffi::sqlite3_result_blob64(result, found.as_ptr().cast(), bytes, ffi::SQLITE_TRANSIENT())
            }
            code => ffi::sqlite3_result_error_code(result, code),
        }
    }
}

unsafe extern "C" fn note(api: *const Fts5ExtensionApi, row: *mut Fts5Context, found: *mut c_void) -> c_int {
    // SAFETY: `found` is the vector that `numbers` lent.
    unsafe { (*found.cast::<Vec<i64>>()).push((*api).xRowid.expect("FTS5 has it")(row)) };
    SQLITE_OK
}
