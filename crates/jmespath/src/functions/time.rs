//! Kyverno's functions on times, which are texts in RFC 3339.

use jiff::Timestamp;
use jiff::tz::Offset;
use podgate_cel::go_duration;
use podgate_kubernetes::go::time::{RFC3339, parse};

use super::{Call, Function, TEXT, function};
use crate::{Result, go};

/// From the start of year 1, where Go's times begin, to 1970.
const SECONDS_BEFORE_1970: i128 = 62_135_596_800;

pub(super) static FUNCTIONS: &[Function] =
    &[
        function("time_add", &[TEXT, TEXT], |call| {
            let (time, offset) = read(call, RFC3339, 0)?;
            write(call, time.as_nanosecond() + i128::from(duration(call, 1)?), offset)
        }),
        function("time_after", &[TEXT, TEXT], |call| {
            Ok((instant(call, 0)? > instant(call, 1)?).into())
        }),
        function("time_before", &[TEXT, TEXT], |call| {
            Ok((instant(call, 0)? < instant(call, 1)?).into())
        }),
        function("time_between", &[TEXT, TEXT, TEXT], |call| {
            let (time, start, end) = (instant(call, 0)?, instant(call, 1)?, instant(call, 2)?);
            Ok((start < time && time < end).into())
        }),
        function("time_diff", &[TEXT, TEXT], |call| {
            between(call, instant(call, 0)?, instant(call, 1)?)
        }),
        function("time_now", &[], now),
        function("time_now_utc", &[], now),
        function("time_parse", &[TEXT, TEXT], |call| {
            // A layout that is a number means seconds since 1970.
            if call.text(0).parse::<i64>().is_ok() {
                let seconds: i64 = call.text(1).parse().map_err(|cause| call.refuse(cause))?;
                return write(call, i128::from(seconds) * 1_000_000_000, Offset::UTC);
            }
            let (time, offset) = read(call, call.text(0), 1)?;
            write(call, time.as_nanosecond(), offset)
        }),
        function("time_since", &[TEXT, TEXT, TEXT], |call| {
            let layout = if call.text(0).is_empty() { RFC3339 } else { call.text(0) };
            let end = match call.text(2) {
                "" => call.search.environment.now(),
                _ => read(call, layout, 2)?.0,
            };
            between(call, read(call, layout, 1)?.0, end)
        }),
        function("time_to_cron", &[TEXT], |call| {
            let (time, offset) = read(call, RFC3339, 0)?;
            call.string(to_cron(offset.to_datetime(time)))
        }),
        function("time_truncate", &[TEXT, TEXT], |call| {
            let (time, offset) = read(call, RFC3339, 0)?;
            write(call, truncated(time.as_nanosecond(), duration(call, 1)?), offset)
        }),
        function("time_utc", &[TEXT], |call| {
            write(call, instant(call, 0)?.as_nanosecond(), Offset::UTC)
        }),
    ];

/// The cron schedule that fires at `time`.
pub fn to_cron(time: jiff::civil::DateTime) -> String {
    let weekday = time.weekday().to_sunday_zero_offset();
    format!("{} {} {} {} {weekday}", time.minute(), time.hour(), time.day(), time.month())
}

/// Nanoseconds since 1970, rounded down to a multiple of `unit`, as Go's `Time.Truncate` does.
pub fn truncated(nanoseconds: i128, unit: i64) -> i128 {
    nanoseconds - (nanoseconds + SECONDS_BEFORE_1970 * 1_000_000_000).rem_euclid(unit.max(1).into())
}

fn now<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    write(call, call.search.environment.now().as_nanosecond(), Offset::UTC)
}

fn between<'a>(call: &Call<'_, 'a>, start: Timestamp, end: Timestamp) -> Result<'a> {
    let nanoseconds = end.as_nanosecond() - start.as_nanosecond();
    call.string(go::Duration(nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
}

fn duration<'a>(call: &Call<'_, 'a>, index: usize) -> Result<'a, i64> {
    let text = call.text(index);
    go_duration(text).ok_or_else(|| call.refuse(format_args!("time: invalid duration {text:?}")))
}

fn instant<'a>(call: &Call<'_, 'a>, index: usize) -> Result<'a, Timestamp> {
    Ok(read(call, RFC3339, index)?.0)
}

fn read<'a>(call: &Call<'_, 'a>, layout: &str, index: usize) -> Result<'a, (Timestamp, Offset)> {
    let text = call.text(index);
    call.search.environment.spend(layout.len())?;
    parse(layout, text)
        .map(|time| (time.timestamp(), time.offset()))
        .ok_or_else(|| call.refuse(format_args!("cannot parse {text:?} as {layout:?}")))
}

fn write<'a>(call: &Call<'_, 'a>, nanoseconds: i128, offset: Offset) -> Result<'a> {
    let seconds = i64::try_from(nanoseconds.div_euclid(1_000_000_000)).unwrap_or(i64::MAX);
    let time = Timestamp::from_second(seconds).map_err(|cause| call.refuse(cause))?;
    if offset == Offset::UTC {
        call.string(time)
    } else {
        call.string(time.display_with_offset(offset))
    }
}
