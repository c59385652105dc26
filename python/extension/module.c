/* larder._core: the engine's calls as Python objects. larder/_core.pyi describes them. */
#include "cache.h"
#include "row.h"
#include "run.h"

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "larder._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (row_add_type(module) || PyModule_AddType(module, &cache_type) || PyModule_AddType(module, &run_type) ||
         PyModule_AddStringConstant(module, "version", larder_version())))
        Py_CLEAR(module);
    return module;
}
