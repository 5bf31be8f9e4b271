package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.GroupContract;
import java.util.List;

/**
 * The contract with one rank in this process, set by JACCL's variables: the suite for real cables.
 * Start it by name on every machine.
 */
class CablesContract extends GroupContract {
  @Override
  protected List<Group> form() {
    GroupConfig.Builder config = GroupConfig.fromEnvironment().toBuilder();
    return List.of(Distributed.connect(config.backend(Backend.JACCL).strict(true).build()));
  }

  @Override
  protected String transport() {
    GroupSettings settings = ConfigAccess.of(GroupConfig.fromEnvironment()).settings();
    return settings.encryption() == GroupSettings.Encryption.ALL ? "verbs+aes-gcm" : "verbs";
  }
}
