#include "table/live/lmdb_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "table/base/os.h"

enum {
    SMALLEST_MAP = 1 << 20,
    GROWTH = 8, /* a map is only address space, while a transaction that fills it must start again */
    MAX_READERS = 2046,
    MAX_DATABASES = 8,
    MAGIC_WITHIN = 24 /* the size of a page's header depends on the machine */
};

struct lmdb_file {
    MDB_env *env;
    bool grows;
    pthread_rwlock_t resizing; /* each transaction holds it shared */
    size_t map_size;           /* 0 once a resize has failed, which leaves no map */
    os_shared_file identity;
    size_t users;
    lmdb_file *next;
};

/* Closing a second handle on a lock file would drop the process's locks on it. */
static lmdb_file *open_files;
static pthread_mutex_t open_files_lock = PTHREAD_MUTEX_INITIALIZER;

larder_status lmdb_fail(const char *name, int code, larder_error *error)
{
    if (code == ENOMEM)
        return fail_memory(error);
    bool damaged = code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND || code == MDB_INVALID;
    if (damaged)
        return fail(error, LARDER_DAMAGED, "%s is damaged (%s): delete it and make it again", name, mdb_strerror(code));
    return fail(error, LARDER_SYSTEM, "cannot use %s: %s%s", name, mdb_strerror(code),
                code == EACCES ? "\nEven a reader must be able to write the lock file beside it." : "");
}

/* A `size` of 0 adopts the size that another process has set. */
int lmdb_widen(lmdb_file *self, size_t size)
{
    int code = 0;
    pthread_rwlock_wrlock(&self->resizing);
    if (self->map_size && (!size || size > self->map_size)) {
        MDB_envinfo info;
        code = mdb_env_set_mapsize(self->env, size);
        self->map_size = !code && !mdb_env_info(self->env, &info) ? info.me_mapsize : 0;
    }
    pthread_rwlock_unlock(&self->resizing);
    return code;
}

static int run_once(lmdb_file *self, unsigned flags, lmdb_work work, void *context)
{
    MDB_txn *transaction = NULL;
    MDB_dbi main_database = 0;
    int code = mdb_txn_begin(self->env, NULL, flags, &transaction);
    if (code)
        return code;
    code = mdb_dbi_open(transaction, NULL, 0, &main_database);
    if (!code)
        code = work(context, transaction, main_database);
    if (!code && !(flags & MDB_RDONLY))
        return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return code;
}

static int run(lmdb_file *self, unsigned flags, lmdb_work work, void *context)
{
    for (;;) {
        pthread_rwlock_rdlock(&self->resizing);
        size_t size = self->map_size;
        int code = size ? run_once(self, flags, work, context) : ENOMEM;
        pthread_rwlock_unlock(&self->resizing);
        int dead = 0;
        if (code == MDB_MAP_RESIZED)
            code = lmdb_widen(self, 0);
        else if (code == MDB_MAP_FULL && self->grows && size <= SIZE_MAX / GROWTH)
            code = lmdb_widen(self, size * GROWTH);
        else if (code == MDB_READERS_FULL && !mdb_reader_check(self->env, &dead) && dead)
            code = 0;
        else
            return code;
        if (code)
            return code;
    }
}

int lmdb_read(lmdb_file *self, lmdb_work work, void *context)
{
    return run(self, MDB_RDONLY, work, context);
}

int lmdb_write(lmdb_file *self, lmdb_work work, void *context)
{
    /* A reader that was killed would keep old pages from being used again. */
    int code = mdb_reader_check(self->env, NULL);
    return code ? code : run(self, 0, work, context);
}

static larder_status refuse_foreign(const lmdb_options *options, larder_error *error)
{
    return fail(error, LARDER_MALFORMED, "%s is not a %s, and is left as it is: name another path", options->path,
                options->kind);
}

/* LMDB would put a lock file beside anything before it looked. Leaves errno 0 unless the file cannot be read. */
static bool begins_as_lmdb(const char *path)
{
    const uint32_t magic = 0xBEEFC0DE;
    char start[MAGIC_WITHIN];
    errno = 0;
    return memmem(start, os_peek(path, start, sizeof start), &magic, sizeof magic) != NULL;
}

typedef struct {
    const char *kind;
    const char *path;
} inspection;

static int inspect(void *context, MDB_txn *transaction, MDB_dbi main_database)
{
    const inspection *expected = context;
    MDB_stat counts;
    os_shared_file file;
    int code = mdb_stat(transaction, main_database, &counts);
    if (code || !counts.ms_entries)
        return code;
    /* Reading past the end of a file that was cut short would raise a signal. */
    if (!os_describe_shared_file(expected->path, &file) || file.size < lmdb_bytes(&counts))
        return MDB_CORRUPTED;
    MDB_val key = lmdb_value(text_of(FORMAT_ENTRY));
    MDB_val format;
    code = mdb_get(transaction, main_database, &key, &format);
    size_t size = strlen(expected->kind);
    return code || (format.mv_size >= size && memcmp(format.mv_data, expected->kind, size) == 0) ? code : MDB_NOTFOUND;
}

static void destroy(lmdb_file *self)
{
    if (self->env)
        mdb_env_close(self->env);
    pthread_rwlock_destroy(&self->resizing);
    free(self);
}

static int start(const lmdb_options *options, const char *path, unsigned flags, const os_shared_file *file,
                 lmdb_file **opened)
{
    lmdb_file *self = calloc(1, sizeof *self);
    if (!self || pthread_rwlock_init(&self->resizing, NULL)) {
        free(self);
        return ENOMEM;
    }
    self->grows = !options->map_size;
    self->map_size = self->grows ? SMALLEST_MAP + (size_t)file->size * 2 : options->map_size;
    self->identity = *file;
    self->users = 1;
    int code = mdb_env_create(&self->env);
    if (!code)
        code = mdb_env_set_mapsize(self->env, self->map_size);
    if (!code)
        code = mdb_env_set_maxreaders(self->env, MAX_READERS);
    if (!code)
        code = mdb_env_set_maxdbs(self->env, MAX_DATABASES);
    if (!code)
        code = mdb_env_open(self->env, path, flags | MDB_NOTLS, file->mode);
    if (code)
        destroy(self);
    else
        *opened = self;
    return code;
}

/* The files lose their names at once, so nothing is left however the process ends, and nothing needs syncing. */
static larder_status open_private(const lmdb_options *options, lmdb_file **opened, larder_error *error)
{
    buffer folder = {0};
    larder_status status = os_make_temporary_folder(&folder, error);
    if (status == LARDER_OK) {
        int code = start(options, folder.data, MDB_NOSYNC, &(os_shared_file){.mode = 0600}, opened);
        os_remove_folder(folder.data);
        if (code)
            status = lmdb_fail("a temporary store", code, error);
    }
    buffer_release(&folder);
    return status;
}

/* `path` is the data file's own, free of symlinks, so that every process finds the same lock file. */
static larder_status open_once(const lmdb_options *options, const char *path, const char *folder,
                               const os_shared_file *file, lmdb_file **opened, larder_error *error)
{
    for (lmdb_file *other = open_files; other; other = other->next) {
        const os_shared_file *known = &other->identity;
        if (known->device == file->device && known->inode == file->inode && known->process == file->process) {
            other->users++;
            *opened = other;
            return LARDER_OK;
        }
    }
    if (file->remote)
        return fail(error, LARDER_BAD_CALL,
                    "%s is on a network file system, where LMDB's locks do not work: "
                    "use a local disk",
                    options->path);
    if (!file->regular)
        return refuse_foreign(options, error);
    if (file->size && !begins_as_lmdb(path))
        return errno ? fail_errno(error, "cannot read %s", options->path) : refuse_foreign(options, error);
    unsigned flags = folder ? 0 : MDB_NOSUBDIR;
    flags |= options->disposable ? MDB_NOMETASYNC : 0;
    flags |= file->writable ? 0 : MDB_RDONLY;
    int code = start(options, folder ? folder : path, flags, file, opened);
    if (code)
        return lmdb_fail(options->path, code, error);
    (*opened)->next = open_files;
    open_files = *opened;
    return LARDER_OK;
}

static larder_status open_named(const lmdb_options *options, const char *data_path, bool in_folder, lmdb_file **opened,
                                larder_error *error)
{
    os_shared_file file;
    if (options->create && !os_create_if_missing(data_path, options->disposable ? 0600 : 0666))
        return fail_errno(error, "cannot create %s", options->path);
    char *path = os_describe_shared_file(data_path, &file) ? os_real_path(data_path) : NULL;
    if (!path)
        return errno == ENOENT && !options->create ? LARDER_MISS : fail_errno(error, "cannot open %s", options->path);
    pthread_mutex_lock(&open_files_lock);
    larder_status status = open_once(options, path, in_folder ? options->path : NULL, &file, opened, error);
    pthread_mutex_unlock(&open_files_lock);
    int code = status == LARDER_OK ? lmdb_read(*opened, inspect, &(inspection){options->kind, path}) : 0;
    free(path);
    if (!code)
        return status;
    lmdb_close(*opened);
    *opened = NULL;
    return code == MDB_NOTFOUND ? refuse_foreign(options, error) : lmdb_fail(options->path, code, error);
}

larder_status lmdb_open(const lmdb_options *options, lmdb_file **opened, larder_error *error)
{
    if (!options->path)
        return open_private(options, opened, error);
    os_shared_file file;
    bool in_folder = os_describe_shared_file(options->path, &file) && file.folder;
    buffer path = {0};
    buffer_printf(&path, "%s%s", options->path, in_folder ? "/data.mdb" : "");
    larder_status status = path.failed ? fail_memory(error) : open_named(options, path.data, in_folder, opened, error);
    buffer_release(&path);
    return status;
}

void lmdb_close(lmdb_file *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&open_files_lock);
    if (--self->users == 0) {
        lmdb_file **link = &open_files;
        while (*link && *link != self)
            link = &(*link)->next;
        if (*link)
            *link = self->next;
        destroy(self);
    }
    pthread_mutex_unlock(&open_files_lock);
}
