"""The OpenOPC driver: the only code that imports `opc`.

The modules that `install` loads import none of it at their top, because they load while the engine itself is loading.
"""
