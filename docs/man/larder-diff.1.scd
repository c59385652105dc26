larder-diff(1)

; Made by generate.py from the command's --help.

# NAME

larder-diff - write the rows that differ between two tables

# SYNOPSIS

*larder diff* OLD NEW [OPTION...]

# DESCRIPTION

Writes the rows that were removed, and then those that were added or changed,
with that word in a first column. A changed row has its new values. The exit
status is 1 if rows or columns differ.

Rows are paired by their key, plus their range start or as-of value. A table
that is not a cache takes the other's key, unless --key gives one for both. A
column that only one table has counts as NULL in the other.

# OPTIONS

## Matching

*\--index* _COL,..._
	Use the index on these columns (default: the first)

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

## Storing

*\--memory* _SIZE_
	Past this much memory, read the caches several times
	(default: 1G)

## Output

*\-o,* *\--output* _LOCATION_
	Write the rows here; repeat it for copies (default:
	standard output)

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
# What did last night's build change?
larder diff yesterday.larder products.larder

# Two exports, paired by a column
larder diff january.csv february.xlsx --key sku

# Only whether anything did
larder diff yesterday.larder products.larder --quiet -o /dev/null
```

# SEE ALSO

*larder*(1), for locations, key rules, the environment and the exit status.
