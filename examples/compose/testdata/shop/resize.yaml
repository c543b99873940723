volumes:
  data:
    driver_opts: {size: 2g}
