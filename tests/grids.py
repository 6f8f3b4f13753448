"""Making netCDF files exactly as they are to be stored."""

import netCDF4
import numpy as np


def write_netcdf(path="data.nc", form="NETCDF4", unlimited=None, storage=None, **variables):
    """Each variable is (dimensions, values as stored[, attributes])."""
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, (dimensions, values, *rest) in variables.items():
            values, attributes = np.asarray(values), dict(*rest)
            for dimension, length in zip(dimensions.split(), values.shape):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension == unlimited else length)
            variable = file.createVariable(
                name, str if values.dtype.kind == "U" else values.dtype, dimensions.split(),
                fill_value=attributes.pop("_FillValue", None), **(storage or {}).get(name, {}))
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[...] = values
    return path
