/**
 * Auto-configuration of the group's health, endpoint and metrics, each where its library is there.
 */
@NullMarked
package io.nuvec.distributed.spring.actuate;

import org.jspecify.annotations.NullMarked;
