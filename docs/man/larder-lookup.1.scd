larder-lookup(1)

; Made by generate.py from the command's --help.

# NAME

larder-lookup - add reference columns to rows, and route them by outcome

# SYNOPSIS

*larder lookup* INPUT --with REFERENCE [OPTION...] [--with ...]

# DESCRIPTION

Looks each row of INPUT up in a reference, adds the reference's columns, and
routes the row by its outcome. Rows keep their order. By default a row with no
match stops the run, and the message says why it missed.

Each --with starts a lookup, and a later one can use the columns of an earlier
one. A reference that is not a cache is compiled in memory, by its --key or
else by --on. No output file changes unless the whole run succeeds.

# OPTIONS

## Matching

*\--with* _REFERENCE_
	Start a lookup in a cache, or in any other table. The
	options after it belong to it

*\--else* _REFERENCE_
	Where to look next after a miss; it may have its own
	\--on and --take

*\--on* _COL,..._
	The input columns for the key's parts (default: the
	key's own names)

*\--at* _COL_
	The input column to find in a range, as-of, network
	or prefix index

*\--within* _DURATION_
	An as-of row older than this, such as 35d, is no
	match

*\--index* _COL,..._
	Use the index on these columns (default: the first)

*\--compare* _COL[:RULE][=INPUT\_COL],..._
	A match that differs from the input in these columns
	is "changed"

## Columns

*\--take* _COL[=NEW],..._
	The columns to add; '' adds none (default: all
	outside the index)

*\--replace* _COL[=INPUT\_COL],..._
	Overwrite an input column with the matched row's
	value

*\--default* _COL=VALUE_
	The value when nothing matches; such rows are then
	kept

*\--null-default* _COL=VALUE_
	The value when the key is empty; such rows are then
	kept

*\--status* _COL_
	Add a column that holds each row's outcome

## Outcomes (an ACTION is keep, drop, fail, reject, insert or to:LOCATION)

*\--if-match* _ACTION_
	For a match (default: keep)

*\--if-changed* _ACTION_
	For a match that --compare finds different (default:
	keep)

*\--if-missing* _ACTION_
	For a key that no row has (default: fail)

*\--if-gap* _ACTION_
	For a known key with no row at --at (default: as
	\--if-missing)

*\--if-null* _ACTION_
	For an empty key (default: as --if-missing)

*\--if-invalid* _ACTION_
	For a key that its rule cannot read (default: fail,
	or reject with --rejects)

*\--distinct*
	Of the missing rows with one key, drop all but the
	first

*\--set* _COL=VALUE_
	A value for the rows that insert adds

*\--surrogate* _COL_
	Number the rows that insert adds, in this column

## Keys, for a table that is not yet a cache

*\--key* _COL[:RULE],..._
	The key's parts; repeat it for more indexes. Rules:
	text (default), nocase, noaccent, nokana, nowidth,
	exact, number, date, timestamp, ip, uuid, nulls

*\--range* _FROM,TO[:RULE]_
	Find the row whose range holds a value (default rule:
	number)

*\--as-of* _COL[:RULE]_
	Find the latest row that is not after a value
	(default rule: date)

*\--cidr* _COL_
	Find the longest network that holds an address

*\--prefix* _COL[:RULE]_
	Find the longest prefix of a text

*\--bounds* _\[]|(]|[)|()_
	Which ends of a range count: a round bracket leaves
	one out (default: [])

*\--duplicates* _fail|first|last|all_
	For different rows under one key (default: fail)

*\--overlaps* _fail|first|last|all|narrowest_
	For ranges that overlap (default: fail)

## Storing

*\--compress[=LEVEL]*
	Hold a reference that is not a cache in less memory,
	with zstd

*\--memory* _SIZE_
	Compile such a reference on disk, in this much
	memory; or read a live table whole only within it

## Gates

*\--min-rows* _N_
	Refuse a reference that is not a cache if it has
	fewer rows

*\--min-match* _PERCENT_
	Fail if fewer of this lookup's rows match

*\--max-rejects* _N|PERCENT_
	Fail if more of the run's rows are rejected

*\--max-age* _DURATION_
	Refuse a cache that was built longer ago, such as 24h

*\--expect-id* _ID_
	Refuse a cache with another id than this, which
	'larder info' shows

## Database references

*\--mode* _full|partial|none_
	Read the whole table (default), ask for keys and
	remember the answers, or ask every time

*\--store* _PATH_
	Share the partial mode's answers between runs

*\--store-size* _SIZE_
	The most that the store may hold

*\--ttl* _DURATION_
	How long an answer is remembered (default: 1h)

*\--miss-ttl* _DURATION_
	How long a miss is remembered (default: 1m)

## Output

*\-o,* *\--output* _LOCATION_
	Write the rows here; repeat it for copies (default:
	standard output)

*\--rejects* _LOCATION_
	Write rejected and malformed rows here, each with its
	cause

*\--stats* _FILE_
	Write the run's counts as JSON

*\--report* _FILE.html_
	Write a page that shows where the rows went, and why

*\--preview* _N_
	Show the first N rows, and change nothing

## Locations (each of these describes the location before it)

*\--format* _NAME_
	csv, tsv, jsonl, json, xlsx, larder, or table for
	aligned output (default: by the extension)

*\--separator* _CHARACTER_
	What lies between fields, such as ';' or tab

*\--null* _TEXT_
	The text that stands for NULL

*\--encoding* _NAME_
	A source's encoding, as iconv names it (default:
	UTF-8)

*\--columns* _A,B,..._
	Name the columns of a source that has no header row

*\--header-row* _N_
	The row that holds a source's header (default: the
	first with the named columns)

*\--decimal-comma*
	Numbers in keys are written like 1,5

*\--date-order* _dmy|mdy_
	How to read a key like 03/04/2024

*\--query* _SQL_
	The query for a db:NAME source

*\--no-header*
	Write no header row

*\--select* _COL[=NEW],..._
	Write only these columns, in this order

*\--write* _MODE_
	For a database table: create, replace, refill (keep
	the table, replace its rows) or upsert:COL,...
	(default: append)

## General

*\--threads* _N_
	How many threads to use (default: one for each
	processor)

*\-q,* *\--quiet*
	Print no progress and no summary, only errors

*\-h,* *\--help*
	Show this help

# EXAMPLES

```
# Add two columns, and set unknown products aside
larder lookup orders.csv -o enriched.csv \\
    --with products.larder --take Name,ListPrice --if-missing to:unknown.csv

# Add the exchange rate on the day of each order
larder lookup orders.csv --with rates.larder --on currency --at ordered

# Keep only the rows that are new
larder lookup today.csv --with known.csv --on id --take '' \\
    --if-match drop --if-missing keep
```

# SEE ALSO

*larder*(1), for locations, key rules, the environment and the exit status.
