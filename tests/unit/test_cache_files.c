/* Replacing files, taking turns, and reading while that goes on. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "cache_support.h"
#include "read/cache.h"

static const larder_index by_key = {.part_count = 1};

static void assert_holds(const char *path, const char *content)
{
    size_t size = 0;
    uint8_t *bytes = read_file(path, &size);
    assert_true(equal((larder_text){(const char *)bytes, size}, text(content)));
    free(bytes);
}

static larder_draft *draft_of(const char *path, const char *content)
{
    larder_draft *draft = NULL;
    assert_ok(larder_draft_open(path, &draft, &error));
    assert_ok(larder_draft_write(draft, content, strlen(content), &error));
    return draft;
}

static void replace(const char *path, const char *content)
{
    larder_draft *draft = draft_of(path, content);
    assert_ok(larder_draft_publish(draft, &error));
    larder_draft_close(draft);
}

static void a_draft_changes_nothing_until_it_is_published(void **state)
{
    (void)state;
    replace("out", "old");
    larder_draft *draft = draft_of("out", "new");
    assert_ok(larder_draft_sync(draft, &error));
    larder_draft_close(draft);
    assert_holds("out", "old");
    assert_int_equal(count_files(false), 1);
    assert_status(larder_draft_open(".", &draft, &error), LARDER_BAD_CALL);
    assert_status(larder_draft_open("absent/out", &draft, &error), LARDER_SYSTEM);
    assert_says("absent/out");
}

static void a_draft_follows_symlinks_and_keeps_the_mode(void **state)
{
    (void)state;
    assert_int_equal(symlink("middle", "link") | symlink("./real", "middle") | symlink("loop", "loop"), 0);
    replace("link", "first");
    assert_int_equal(chmod("real", 0640), 0);
    replace("link", "second");
    assert_holds("real", "second");
    struct stat status;
    assert_true(lstat("real", &status) == 0 && (status.st_mode & 07777) == 0640);
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    larder_draft *draft = NULL;
    assert_status(larder_draft_open("loop", &draft, &error), LARDER_SYSTEM);
}

static void what_a_killed_writer_leaves_is_gone_after_the_next(void **state)
{
    (void)state;
    pid_t child = fork();
    if (!child) {
        draft_of("out", "doomed");
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    write_file(".out.larder-draft-0", "killed just before its rename", 29);
    write_file(".out.larder-draft-2", "", 0);
    replace("out", "new");
    assert_int_equal(count_files(false), 1);
}

static bool hide_proc;

/* Takes the place of the C library's. Without /proc, an unnamed file could never be given a name. */
int access(const char *name, int type)
{
    return hide_proc ? -1 : faccessat(AT_FDCWD, name, type, 0);
}

static void drafts_that_need_names_keep_out_of_each_others_way(void **state)
{
    (void)state;
    hide_proc = true;
    larder_draft *first = draft_of("out", "first");
    larder_draft *second = draft_of("out", "second");
    larder_draft *dropped = draft_of("out", "dropped");
    hide_proc = false;
    assert_int_equal(count_files(false), 3);
    assert_ok(larder_draft_publish(second, &error));
    assert_holds("out", "second");
    assert_ok(larder_draft_publish(first, &error));
    larder_draft_close(first);
    larder_draft_close(second);
    larder_draft_close(dropped);
    assert_holds("out", "first");
    assert_int_equal(count_files(false), 1);
}

static void only_a_cache_is_replaced(void **state)
{
    (void)state;
    replace("data.csv", "id,name\n");
    assert_status(build("data.csv", &by_key, NULL, NULL, 0, NULL), LARDER_BAD_CALL);
    assert_says("is not a cache");
    assert_holds("data.csv", "id,name\n");

    larder_writer *writer = NULL;
    assert_ok(larder_writer_open("late", &(larder_layout){columns, COLUMNS, &by_key, 1}, NULL, &writer, &error));
    assert_ok(larder_writer_finish(writer, &error));
    replace("late", "precious");
    assert_status(larder_writer_publish(writer, &error), LARDER_BAD_CALL);
    larder_writer_close(writer);
    assert_holds("late", "precious");
}

/* Keys "a" and "b" both have the generation's number, so a mixed answer would show. */
static void add_generation(larder_writer *writer, long number)
{
    char value[24];
    (void)snprintf(value, sizeof value, "%ld", number);
    for (const char *key = "ab"; *key; key++)
        assert_ok(larder_writer_add(writer, (larder_text[]){{key, 1}, {0}, {0}, text(value)}, 0, &error));
    assert_ok(larder_writer_finish(writer, &error));
    assert_ok(larder_writer_publish(writer, &error));
    larder_writer_close(writer);
}

static larder_writer *writer_of(const char *path)
{
    larder_writer *writer = NULL;
    assert_ok(larder_writer_open(path, &(larder_layout){columns, COLUMNS, &by_key, 1}, NULL, &writer, &error));
    return writer;
}

static long generation_of(larder_cache *cache)
{
    larder_cursor *cursor = cursor_on(cache, 0);
    char value[24] = "";
    larder_row row = 0;
    assert_ok(larder_find(cursor, &(larder_text){"a", 1}, &row));
    larder_text found = larder_value(cursor, row, VALUE);
    memcpy(value, found.data, found.size);
    assert_finds(cursor, "b", NULL, value);
    larder_cursor_close(cursor);
    return strtol(value, NULL, 10);
}

enum { UPDATERS = 3, UPDATES = 8 };

static void *count_up(void *unused)
{
    for (int i = 0; i < UPDATES; i++) {
        larder_writer *writer = writer_of("t.larder");
        larder_cache *old = NULL;
        assert_ok(larder_open("t.larder", NULL, &old, &error));
        add_generation(writer, generation_of(old) + 1);
        larder_close(old);
    }
    return unused;
}

static void *follow_to_the_end(void *follower)
{
    for (long seen = 0; seen < (long)UPDATERS * UPDATES; usleep(200)) {
        assert_ok(larder_follower_reload(follower, NULL, &error));
        larder_cache *cache = larder_follower_take(follower);
        long number = generation_of(cache);
        assert_true(number >= seen);
        assert_ok(larder_check_unchanged(cache, &error));
        seen = number;
        larder_close(cache);
    }
    return NULL;
}

static void writers_take_turns_while_followers_read(void **state)
{
    (void)state;
    add_generation(writer_of("t.larder"), 0);
    larder_follower *follower = NULL;
    assert_ok(larder_follower_open("t.larder", NULL, &follower, &error));
    larder_cache *first = larder_follower_take(follower);
    pthread_t threads[UPDATERS + 2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, i < UPDATERS ? count_up : follow_to_the_end, follower), 0);
    for (size_t i = 0; i < UPDATERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    larder_cache *last = NULL;
    assert_ok(larder_open("t.larder", NULL, &last, &error));
    assert_int_equal(generation_of(last), UPDATERS * UPDATES);
    for (size_t i = UPDATERS; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    larder_follower_close(follower);
    assert_int_equal(generation_of(first), 0);
    larder_close(first);
    larder_close(last);
    assert_int_equal(count_files(false), 1);
}

static void a_follower_keeps_the_old_generation_if_the_new_is_bad(void **state)
{
    (void)state;
    add_generation(writer_of("t.larder"), 1);
    larder_follower *follower = NULL;
    bool moved = true;
    assert_ok(larder_follower_open("t.larder", NULL, &follower, &error));
    assert_ok(larder_follower_reload(follower, &moved, &error));
    assert_false(moved);
    replace("t.larder", "something else");
    assert_status(larder_follower_reload(follower, &moved, &error), LARDER_MALFORMED);
    larder_cache *cache = larder_follower_take(follower);
    assert_int_equal(generation_of(cache), 1);
    larder_close(cache);
    larder_follower_close(follower);
}

static void overwriting_in_place_is_noticed_but_spares_a_private_copy(void **state)
{
    (void)state;
    add_generation(writer_of("t.larder"), 1);
    add_generation(writer_of("other.larder"), 2);
    assert_int_equal(utimensat(AT_FDCWD, "t.larder", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    larder_cache *mapped = NULL;
    larder_cache *copy = NULL;
    larder_open_options options = {sizeof options, .private_copy = true};
    assert_ok(larder_open("t.larder", NULL, &mapped, &error));
    assert_ok(larder_open("t.larder", &options, &copy, &error));
    size_t size = 0;
    uint8_t *other = read_file("other.larder", &size);
    write_file("t.larder", other, size);
    assert_status(larder_check_unchanged(mapped, &error), LARDER_DAMAGED);
    assert_says("overwritten while in use");
    assert_ok(larder_check_unchanged(copy, &error));
    assert_int_equal(generation_of(copy), 1);
    larder_close(mapped);
    larder_close(copy);
    free(other);
}

static void evict(const char *path)
{
    int file = open(path, O_RDONLY);
    assert_int_equal(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), 0);
    assert_int_equal(close(file), 0);
}

/* Seeks the keys of rows that are spread evenly over `rows`. */
static void assert_batch_is_found(larder_cursor *cursor, const test_row *rows, size_t row_count)
{
    enum { KEYS = 64 };
    larder_text parts[KEYS];
    larder_status each[KEYS];
    larder_match matches[KEYS];
    size_t count = 0;
    for (size_t i = 0; i < KEYS; i++)
        parts[i] = text(rows[i * (row_count / KEYS)].fields[KEY]);
    assert_ok(larder_find_many(cursor, parts, KEYS, each));
    assert_ok(larder_next(cursor, matches, KEYS, &count));
    assert_int_equal(count, KEYS);
    for (size_t i = 0; i < KEYS; i++)
        assert_true(equal(larder_value(cursor, matches[i].row, KEY), parts[i]));
}

/* The file is large enough for the first batch to count as a short run, and the second as a long one. */
static void a_file_that_is_not_cached_gives_the_same_answers(void **state)
{
    (void)state;
    enum { ROWS = 6000 };
    static char keys[ROWS][8];
    static char value[4000];
    static test_row rows[ROWS];
    memset(value, 'v', sizeof value - 1);
    for (unsigned i = 0; i < ROWS; i++) {
        (void)snprintf(keys[i], sizeof keys[i], "%u", i);
        rows[i] = (test_row){{keys[i], keys[i], NULL, value}};
    }
    const larder_index indexes[] = {by_key, index_of(LARDER_INDEX_AS_OF, 0, LARDER_RULE_NUMBER)};
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        assert_ok(build("t.larder", &indexes[i], NULL, rows, ROWS, NULL));
        evict("t.larder");
        larder_cache *cache = NULL;
        assert_ok(larder_open("t.larder", NULL, &cache, &error));
        larder_cursor *cursor = cursor_on(cache, 0);
        for (size_t batch = 0; batch < 3; batch++)
            assert_batch_is_found(cursor, rows + batch, ROWS - batch);
        larder_cursor_close(cursor);
        larder_close(cache);
    }
}

static void a_child_can_read_though_a_cold_batch_was_under_way_at_the_fork(void **state)
{
    (void)state;
    static char value[4 << 20];
    memset(value, 'v', sizeof value - 1);
    assert_ok(build("t.larder", &by_key, NULL, &(test_row){{"k", "k", NULL, value}}, 1, NULL));
    larder_cache *cache = NULL;
    assert_ok(larder_open("t.larder", NULL, &cache, &error));
    lrd_os_enter(&cache->paging);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        _exit(larder_verify(cache, 1, NULL));
    }
    lrd_os_leave(&cache->paging);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    larder_close(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_draft_changes_nothing_until_it_is_published),
        test_in_folder(a_draft_follows_symlinks_and_keeps_the_mode),
        test_in_folder(what_a_killed_writer_leaves_is_gone_after_the_next),
        test_in_folder(drafts_that_need_names_keep_out_of_each_others_way),
        test_in_folder(only_a_cache_is_replaced),
        test_in_folder(writers_take_turns_while_followers_read),
        test_in_folder(a_follower_keeps_the_old_generation_if_the_new_is_bad),
        test_in_folder(overwriting_in_place_is_noticed_but_spares_a_private_copy),
        test_in_folder(a_file_that_is_not_cached_gives_the_same_answers),
        test_in_folder(a_child_can_read_though_a_cold_batch_was_under_way_at_the_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
